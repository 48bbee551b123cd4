"""WebDAV discovery, sync, conditional writes and the content-line editor."""
