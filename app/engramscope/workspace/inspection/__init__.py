"""What there is to say about one node, and about the stored data."""
