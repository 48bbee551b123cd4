"""What a write adds to its result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LeftAlone:
    left_alone: int
    """Messages that an undo passed over, because they have changed since."""
