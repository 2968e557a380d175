"""Exports a memory for people to read."""
