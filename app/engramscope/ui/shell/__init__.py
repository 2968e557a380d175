"""The frame around the panels: the window, the start screen, the bars and the palette."""
