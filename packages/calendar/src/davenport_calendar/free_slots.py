"""Free time: working hours, less whatever is busy."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
from typing import Self

from davenport import InvalidInput, TooLarge
from davenport_calendar.spans import Interval, Span, merged

MOST_DAYS = 366
DAY_START, DAY_END = timedelta(hours=9), timedelta(hours=17)
WORKDAYS = frozenset(range(5))
# A range this short that starts at a time of day says itself which hours are meant.
PART_OF_A_DAY = timedelta(hours=14)
GRAIN = 300

_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_CLOCK = re.compile(r"(\d{1,2})(?::([0-5]\d))?(?::00)?")
_DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Hours:
    start: timedelta
    end: timedelta
    """Past a day, for a shift that runs through midnight."""
    weekdays: frozenset[int]
    zone: tzinfo

    @classmethod
    def of(
        cls, span: Span, day_start: str, day_end: str, weekdays: Sequence[str], zone: tzinfo
    ) -> Self:
        """What a call says, and office hours for what it leaves open."""
        if span.end - span.start > timedelta(days=MOST_DAYS):
            raise TooLarge(f"Free time is searched over at most {MOST_DAYS} days.")
        whole = span.end - span.start <= PART_OF_A_DAY and span.start.time() != time()
        start = _clock("day_start", day_start) if day_start else timedelta() if whole else DAY_START
        end = _clock("day_end", day_end) if day_end else _DAY if whole else DAY_END
        if end <= start and not (day_start and day_end):
            start, end = (start, _DAY) if day_start else (timedelta(), end)
        days = frozenset(map(_weekday, weekdays))
        if not days:
            touched = {each.weekday() for each in _days(span, zone, timedelta())}
            days = WORKDAYS if touched & WORKDAYS and not whole else frozenset(touched)
        return cls(start, end if end > start else end + _DAY, days, zone)

    def within(self, span: Span) -> list[Interval]:
        low, high = span.interval
        days = (day for day in _days(span, self.zone, _DAY) if day.weekday() in self.weekdays)
        open_ = (Span(day + self.start, day + self.end).interval for day in days)
        return merged((max(start, low), min(end, high)) for start, end in open_)

    def __str__(self) -> str:
        days = " ".join(_NAMES[day][:3].title() for day in sorted(self.weekdays))
        minutes = (int(each.total_seconds()) // 60 for each in (self.start, self.end))
        clocks = "-".join(f"{m // 60 - 24 * (m > 1440):02}:{m % 60:02}" for m in minutes)
        return f"{days}, {clocks} {self.zone}"


def free(open_: Sequence[Interval], busy: Iterable[Interval], seconds: int) -> Iterator[Interval]:
    """Each whole stretch of open time that nothing busy touches, if it is long enough."""
    taken, at = merged(busy), 0
    for start, end in open_:
        while at < len(taken) and taken[at][0] < end:
            if taken[at][0] - start >= seconds:
                yield start, taken[at][0]
            start = max(start, taken[at][1])
            if taken[at][1] > end:
                break
            at += 1
        if end - start >= seconds:
            yield start, end


def from_now(span: Span, now: datetime) -> list[Interval]:
    """The part of a range that is over, as busy time; unless the whole of it is."""
    (start, end), seconds = span.interval, int(now.timestamp())
    return [(start, seconds + -seconds % GRAIN)] if start < seconds < end else []


def _days(span: Span, zone: tzinfo, lead: timedelta) -> Iterator[datetime]:
    day = datetime.combine(span.start.astimezone(zone).date(), time(), zone) - lead
    while day < span.end:
        yield day
        day += _DAY


def _clock(name: str, text: str) -> timedelta:
    found = _CLOCK.fullmatch(text.strip())
    if not found or (value := timedelta(hours=int(found[1]), minutes=int(found[2] or 0))) > _DAY:
        raise InvalidInput(f"{name} must be a time of day, from 00:00 to 24:00.")
    return value


def _weekday(text: str) -> int:
    word = text.strip().lower()
    for day, name in enumerate(_NAMES):
        if word == str(day + 1) or (len(word) > 1 and name.startswith(word)):
            return day
    raise InvalidInput("weekdays must be names, such as mon or sat.")
