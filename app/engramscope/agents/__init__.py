"""Talking to agents and models: the MCP server, Cognee, and language models."""
