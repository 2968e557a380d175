"""The panel that explains the selection."""
