"""A tool's declaration, from which its schemas, guards and listing all follow."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any

from davenport.changes import Asks
from davenport.registry.signature import Signature


class Kind(Enum):
    READ = "read"
    WRITE = "write"
    DISCLOSE = "disclose"


@dataclass(frozen=True)
class Tool:
    name: str
    provider: str
    kind: Kind
    handler: Callable[..., Awaitable[Any]]
    asks: Asks = Asks.NOBODY
    sometimes_asks: bool = False
    card: bool = False
    alone: str = ""
    """Its name in the provider's own server, where that differs."""
    essential: bool = False
    essential_alone: bool = False
    """In `essential` only in the provider's own server."""
    local_only: bool = False
    """Absent when hosted."""

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.handler) or "").split())

    @property
    def may_ask(self) -> bool:
        return bool(self.asks) or self.sometimes_asks

    @cached_property
    def signature(self) -> Signature:
        return Signature(self.handler)
