"""Describes single nodes, and finds problems in the stored data."""
