"""Exports a memory as a vault, a report or a snapshot, or publishes it to Cognee."""
