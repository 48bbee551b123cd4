"""What `mail_draft` is asked to write."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import MaxLen

Text = Annotated[str, MaxLen(1_000_000)]
Addresses = Annotated[Sequence[str], MaxLen(200)]


@dataclass(frozen=True)
class Request:
    body: Text = ""
    html: Text = ""
    to: Addresses = ()
    cc: Addresses = ()
    bcc: Addresses = ()
    subject: Annotated[str, MaxLen(1000)] = ""
    from_: str = ""
    attachments: Annotated[Sequence[str], MaxLen(50), "Ids of attachments or staged files"] = ()
    reply_to: Annotated[str, "Message id"] = ""
    reply_all: bool = False
    forward: Annotated[str, "Message id"] = ""
    id: str = ""
    clear: Sequence[Literal["body", "to", "cc", "bcc", "subject", "attachments"]] = ()
