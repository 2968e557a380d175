"""Reaching a server: the dialog, and what happens when the connection is lost."""
