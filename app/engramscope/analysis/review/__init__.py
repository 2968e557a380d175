"""The lists that tell an analyst where to look."""
