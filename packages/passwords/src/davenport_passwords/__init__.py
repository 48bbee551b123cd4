"""A Nextcloud Passwords vault that an assistant can use without seeing it."""

from davenport_passwords import tools
from davenport_passwords.plugin import provider

main = provider.main

__all__ = ["main", "provider", "tools"]
