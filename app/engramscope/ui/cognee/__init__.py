"""Publishing to Cognee from the window."""
