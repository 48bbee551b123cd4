"""Streamable HTTP, OAuth 2.1 and several people on one deployment."""
