"""The view that shows what an agent would be told."""
