"""Exporting to Obsidian from the window."""
