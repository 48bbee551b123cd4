"""The tools and answers, one module for each area. Importing a module declares them."""

from davenport_mail.tools import (
    attachments,
    correspondence,
    drafts,
    finding,
    mirroring,
    reading,
    recall,
    rules,
    triage,
)

__all__ = [
    "attachments",
    "correspondence",
    "drafts",
    "finding",
    "mirroring",
    "reading",
    "recall",
    "rules",
    "triage",
]
