"""Saves corrections to the memory file that was opened."""
