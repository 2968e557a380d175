"""Shows another engine's records as canonical nodes and links, and writes steps back in its terms."""
