"""The tools and answers, one module for each area. Importing a module declares them."""

from davenport_mail.tools import finding, mirroring, reading, triage

__all__ = ["finding", "mirroring", "reading", "triage"]
