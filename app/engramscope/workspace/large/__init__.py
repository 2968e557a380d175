"""Working on part of a database that is too large to load."""
