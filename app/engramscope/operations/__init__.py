"""Algorithms that work on any store: loading, reading evidence, committing, undoing and copying."""
