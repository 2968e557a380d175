"""Reaching a server: saved connections, credentials, and trying them out."""
