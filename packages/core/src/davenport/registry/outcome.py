"""What a tool that writes or asks returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from davenport.changes import Difference

Way = Literal["dialog", "page", "token"]


@dataclass(frozen=True)
class Preview:
    question: str
    about: str = ""
    changes: Sequence[Difference] = ()
    more_changes: int | None = None


@dataclass(frozen=True)
class Fate:
    status: str
    ids: Sequence[str] = ()
    count: int | None = None
    """Given where `ids` shows only the first."""
    error: str = ""


@dataclass(frozen=True)
class Outcome:
    status: Literal["done", "needs_confirmation", "awaiting_approval", "declined", "partial"]
    id: str = ""
    ids: Sequence[str] = ()
    count: int | None = None
    change_id: str = ""
    undoable: bool | None = None
    confirmed_by: Way | None = None
    preview: Preview | None = None
    confirm_token: str = ""
    items: Sequence[Fate] = ()
    next: str = ""
    """What the model should do now."""
