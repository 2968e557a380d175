"""Holds what the panels share about one open memory: its view state, node positions and background work."""
