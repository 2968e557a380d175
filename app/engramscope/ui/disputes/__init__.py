"""Weighing and settling contradictions."""
