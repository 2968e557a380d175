"""The MCP server and its three tools, which serve the corrected memory to agents."""
