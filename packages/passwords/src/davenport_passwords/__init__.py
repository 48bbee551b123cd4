"""A Nextcloud Passwords vault that an assistant can use without seeing it."""

from davenport_passwords.declaration import provider
from davenport_passwords.tools import finding

main = provider.main

__all__ = ["finding", "main", "provider"]
