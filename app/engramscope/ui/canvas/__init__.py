"""Draws the graph, and lets the analyst pan, zoom and select in it."""
