"""One open memory as the panels see it: its state, its positions and the way to write."""
