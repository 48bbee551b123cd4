"""The OAuth 2.1 authorization server: the MCP SDK's handlers, over our records."""
