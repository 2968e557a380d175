"""Keeps the user's own files and secrets, which outlast any one memory."""
