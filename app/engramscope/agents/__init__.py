"""How the corrected memory reaches agents: over MCP, or published to Cognee."""
