"""Handing a memory over: as a vault, a report or a snapshot, or to Cognee."""
