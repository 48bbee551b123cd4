"""Davenport's core: tools, configuration, filter, sanitizer, confirmation and storage."""
