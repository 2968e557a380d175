"""Serves the corrected memory to agents over MCP."""
