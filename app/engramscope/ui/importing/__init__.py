"""Opens and imports files, whether they are chosen in a dialog or dropped on the window."""
