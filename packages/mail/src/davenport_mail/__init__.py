"""Mail over IMAP: find, read, triage and draft. Nothing here can send."""

from davenport_mail import tools
from davenport_mail.plugin import provider

main = provider.main

__all__ = ["main", "provider", "tools"]
