"""Contacts over CardDAV."""
