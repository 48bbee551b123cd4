"""The two forms that a client's dialog takes."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class LiveDialog:
    """The call waits while the person is asked, as in the protocol's older generation."""

    ask: Callable[[str], Awaitable[bool | None]]
    """None if the client could not ask."""


@dataclass(frozen=True)
class RepeatedDialog:
    """The call ends in InputRequired, and is made again with its state and the answer."""

    state: str | None = None
    yes: bool = False
    surely_shown: bool = False
    received: float = field(default_factory=time.time)


Dialog = LiveDialog | RepeatedDialog


@dataclass
class InputRequired(Exception):
    question: str
    state: str
