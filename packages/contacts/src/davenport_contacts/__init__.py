"""Contacts over CardDAV."""

from davenport_contacts import answers, tools
from davenport_contacts.plugin import provider

main = provider.main

__all__ = ["answers", "main", "provider", "tools"]
