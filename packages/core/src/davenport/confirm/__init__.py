"""Getting a yes: by dialog, by page or by token."""
