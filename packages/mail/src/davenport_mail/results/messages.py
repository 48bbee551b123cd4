"""Messages in lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from davenport import Page


@dataclass(frozen=True, kw_only=True)
class Summary:
    id: str
    from_: str = ""
    to: Sequence[str] = ()
    """The first few recipients, for mail that the person wrote."""
    subject: str = ""
    date: datetime
    unread: bool
    flagged: bool
    has_attachment: bool = False
    keywords: Sequence[str] = ()
    folder: str = ""
    """Left out for the inbox, and where only one folder was searched."""
    snippet: str = ""


@dataclass(frozen=True)
class Found:
    messages: Page[Summary]
    complete: bool = True
    not_searched: Sequence[str] = ()
    """The roles of the folders that are searched only when `folder` names them."""


@dataclass(frozen=True)
class Removed:
    id: str
