"""Adding, checking and removing accounts, and telling MCP clients about Davenport."""
