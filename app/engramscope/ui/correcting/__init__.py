"""Proposing, previewing and confirming corrections."""
