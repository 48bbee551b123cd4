"""What an answer lacks. Any layer reports a gap; the result then says `complete: false`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Gap:
    reason: str
    stale_since: datetime | None = None


_gaps: ContextVar[list[Gap] | None] = ContextVar("gaps", default=None)


def report_gap(reason: str, *, stale_since: datetime | None = None) -> None:
    """Say why the current call's answer may lack something. Outside a call it does nothing."""
    gaps, gap = _gaps.get(), Gap(reason, stale_since)
    if gaps is not None and gap not in gaps:
        gaps.append(gap)


@contextmanager
def collect_gaps() -> Iterator[list[Gap]]:
    gaps: list[Gap] = []
    reset = _gaps.set(gaps)
    try:
        yield gaps
    finally:
        _gaps.reset(reset)
