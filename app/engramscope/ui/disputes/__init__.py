"""Shows the sides of a dispute or finding next to each other, and writes the analyst's verdict."""
