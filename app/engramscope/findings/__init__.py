"""Finds and ranks repeats, conflicts, changes and dated claims in texts, without any I/O."""
