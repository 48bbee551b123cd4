"""A stand-in for Nextcloud and its Passwords app, which cannot be embedded.

It copies the real server's behaviour, traps included. The tests hold it to a recording.
"""

from davenport_demo.vault.messages import Reply, Request
from davenport_demo.vault.person import VaultUser
from davenport_demo.vault.server import VaultServer

__all__ = ["Reply", "Request", "VaultServer", "VaultUser"]
