"""Gets the corrected memory to agents, over MCP or by publishing it to Cognee."""
