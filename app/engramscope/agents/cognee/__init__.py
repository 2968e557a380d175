"""Publishing to Cognee, another agent memory, and asking it."""
