"""What a write adds to its result."""

from collections.abc import Sequence
from dataclasses import dataclass

from davenport import Saved


@dataclass(frozen=True)
class LeftAlone:
    left_alone: int
    """Messages that an undo passed over, because they have changed since."""


@dataclass(frozen=True)
class Drafted:
    """What was filled in, so that nobody has to read the draft to learn where it would go."""

    from_: str
    to: Sequence[str]
    cc: Sequence[str]
    subject: str
    attachments: Sequence[str]
    warnings: Sequence[str]


@dataclass(frozen=True)
class SavedFiles:
    files: Sequence[Saved]


@dataclass(frozen=True)
class StagedFile:
    name: str
    bytes: int | None
    upload_link: str
