"""A stretch of the person's time, and how overlapping stretches combine."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from typing import Self

from davenport import InvalidInput, instant

Interval = tuple[int, int]
"""From one instant up to another, in seconds since 1970."""


@dataclass(frozen=True, slots=True)
class Span:
    """Both ends are in the person's zone, and the end is not part of it."""

    start: datetime
    end: datetime

    @classmethod
    def of(cls, start: date, end: date, zone: tzinfo) -> Self:
        """From a call's arguments. One date for both ends means that day."""
        if start == end and not isinstance(start, datetime):
            end += timedelta(days=1)
        span = cls(instant(start, zone), instant(end, zone))
        if span.interval[1] <= span.interval[0]:
            raise InvalidInput("end must be after start.")
        return span

    @property
    def interval(self) -> Interval:
        return int(self.start.timestamp()), int(self.end.timestamp())


def merged(intervals: Iterable[Interval]) -> list[Interval]:
    """The same time as fewest intervals, in order."""
    result: list[Interval] = []
    for start, end in sorted(intervals):
        if result and start <= result[-1][1]:
            if end > result[-1][1]:
                result[-1] = result[-1][0], end
        elif start < end:
            result.append((start, end))
    return result
