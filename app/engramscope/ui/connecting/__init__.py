"""Connects to a server through a dialog, and handles the loss of the connection."""
