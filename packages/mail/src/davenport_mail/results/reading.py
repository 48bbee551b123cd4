"""What reading a message, a thread or an attachment gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from davenport import Image, Page


@dataclass(frozen=True)
class Attachment:
    id: str
    name: str
    type: str
    bytes: int
    inline: bool = False


@dataclass(frozen=True, kw_only=True)
class Message:
    id: str
    from_: str
    reply_to: Sequence[str] = ()
    warnings: Sequence[str] = ()
    to: Sequence[str] = ()
    cc: Sequence[str] = ()
    bcc: Sequence[str] = ()
    subject: str
    date: datetime
    folder: str
    unread: bool
    flagged: bool
    answered: bool = False
    draft: bool = False
    keywords: Sequence[str] = ()
    body: str
    next_offset: int | None = None
    attachments: Sequence[Attachment] = ()
    more_attachments: int | None = None
    """Listed only when the message is read alone."""
    quoted_left_out: bool = False
    links_left_out: bool = False
    only_pictures: bool = False
    """Its HTML shows pictures and no words, so an empty `body` is not an empty message."""
    hidden_text_removed: bool = False
    truncated: bool = False


@dataclass(frozen=True)
class Read:
    messages: Sequence[Message]
    not_found: Sequence[str] = ()


@dataclass(frozen=True)
class Thread:
    messages: Page[Message]


@dataclass(frozen=True, kw_only=True)
class Opened:
    id: str
    name: str
    type: str
    bytes: int
    text: str = ""
    next_offset: int | None = None
    image: Image | None = None
    attachments: Sequence[Attachment] = ()
    """Of an attached message."""
    hidden_text_removed: bool = False
    truncated: bool = False
