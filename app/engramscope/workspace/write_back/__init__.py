"""Carries corrections into the memory file that an agent reads."""
