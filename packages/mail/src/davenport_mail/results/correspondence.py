"""What the questions about a whole mailbox give, and mail's part in other providers' answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from davenport import Page
from davenport_mail.results.messages import Summary

Who = Literal["me", "them"]


@dataclass(frozen=True)
class Awaiting:
    since: datetime
    messages: Page[Summary]


@dataclass(frozen=True)
class Sender:
    from_: str
    count: int
    unread: int
    latest: datetime
    bulk: bool = False


@dataclass(frozen=True)
class Senders:
    senders: Page[Sender]


@dataclass(frozen=True)
class UnreadBriefing:
    unread: Sequence[Summary]
    unread_total: int
    """From people; bulk mail is counted apart."""
    unread_bulk: int


@dataclass(frozen=True)
class AwaitingBriefing:
    awaiting: Sequence[Summary]
    awaiting_total: int


@dataclass(frozen=True)
class Messages:
    messages: Sequence[Summary]


@dataclass(frozen=True)
class LatestMail:
    latest_mail: Summary
