"""The table of the nodes that are shown."""
