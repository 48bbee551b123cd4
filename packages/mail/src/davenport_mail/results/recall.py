"""Ranked messages."""

from dataclasses import dataclass

from davenport import Page
from davenport_mail.results.messages import Summary


@dataclass(frozen=True, kw_only=True)
class Recalled(Summary):
    weak: bool = False


@dataclass(frozen=True)
class Recollection:
    ranking: str
    messages: Page[Recalled]
