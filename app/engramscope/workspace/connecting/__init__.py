"""Reaches a server: saves connections, reads credentials, and tries them out."""
