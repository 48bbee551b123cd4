"""Embedded servers and an invented person's data."""
