"""Rules, and what they would match."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from davenport import Page
from davenport_mail.results.messages import Summary


@dataclass(frozen=True)
class ListedRule:
    id: str
    from_addresses: Sequence[str]
    from_domains: Sequence[str]
    subject_words: Sequence[str]
    created: datetime
    flag: bool = False
    draft_reply: str = ""
    account: str = ""


@dataclass(frozen=True)
class Rules:
    rules: Page[ListedRule]


@dataclass(frozen=True)
class Trial:
    messages: Page[Summary]
    examined: int
