"""A time zone that only a VTIMEZONE defines (RFC 5545 3.6.5).

icalendar keeps such zones in one table for the whole process, by name, so one invitation could
shift other events; and it expands their rules without bound. These are keyed by their content.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from itertools import islice

from icalendar import vUTCOffset

from davenport_calendar.ical.expansion import Exhausted, check, expand, last_allowed
from davenport_calendar.ical.rules import Rule, read_rule
from davenport_calendar.ical.times import EARLIEST, LATEST, read_time, wall
from davenport_dav.components import Component, parse

MAX_OBSERVANCES = 400
_YEAR = timedelta(days=366)


@dataclass(frozen=True, slots=True, order=True)
class _Onset:
    at: datetime
    """On the clock as it ran before."""
    before: timedelta
    after: timedelta


@dataclass(frozen=True, slots=True)
class _Observance:
    start: datetime
    before: timedelta
    after: timedelta
    dates: tuple[datetime, ...]
    rule: Rule | None

    def onsets(self, year: int) -> Iterator[_Onset]:
        """At least those of the year and its neighbours, and the last before them."""
        times = [wall(self.start), *self.dates]
        if self.rule:
            until = min(
                LATEST.replace(year=min(year + 1, LATEST.year)), last_allowed(self.rule, self.start)
            )
            since = EARLIEST if self.rule.count else max(until, EARLIEST + 3 * _YEAR) - 3 * _YEAR
            with suppress(Exhausted):
                times += islice(expand(self.rule, self.start, since, until), MAX_OBSERVANCES)
        return (_Onset(at, self.before, self.after) for at in times)


class CustomZone(tzinfo):
    """Like zoneinfo, it reads a skipped or doubled time by the offset before the change."""

    def __init__(self, key: str, observances: list[_Observance]) -> None:
        self.key = key
        self._observances = observances
        self._years: dict[int, list[_Onset]] = {}

    def utcoffset(self, moment: datetime | None, /) -> timedelta | None:
        if moment is None:
            return None
        clock, onsets = wall(moment), self._around(moment.year)
        for onset in reversed(onsets):
            jump = onset.after - onset.before
            if clock >= onset.at + (min if moment.fold else max)(jump, timedelta()):
                return onset.after
        return onsets[0].before

    def fromutc(self, moment: datetime, /) -> datetime:
        utc, onsets = wall(moment), self._around(moment.year)
        for onset in reversed(onsets):
            if utc >= onset.at - onset.before:
                return (moment + onset.after).replace(fold=int(utc + onset.after < onset.at))
        return moment + onsets[0].before

    def dst(self, moment: datetime | None, /) -> None:
        return None

    def tzname(self, moment: datetime | None, /) -> str:
        return self.key

    def _around(self, year: int) -> list[_Onset]:
        if year not in self._years:
            onsets = sorted(onset for each in self._observances for onset in each.onsets(year))
            earlier = [onset for onset in onsets if onset.at.year < year - 1]
            near = [onset for onset in onsets if abs(onset.at.year - year) <= 1]
            self._years[year] = earlier[-1:] + near or onsets[:1]
        return self._years[year]


@lru_cache(maxsize=64)
def custom_zone(definition: bytes) -> CustomZone | None:
    """The zone of one VTIMEZONE, or None if it has no usable rules."""
    (component,) = parse(definition).components()
    observances = []
    for each in component.components("STANDARD", "DAYLIGHT")[-MAX_OBSERVANCES:]:
        try:
            observances.append(_read_observance(each))
        except ValueError:
            return None
    return CustomZone(component.text("TZID").strip(), observances) if observances else None


def _read_observance(component: Component) -> _Observance:
    after = vUTCOffset.from_ical(component.value("TZOFFSETTO"))
    before = vUTCOffset.from_ical(component.value("TZOFFSETFROM") or component.value("TZOFFSETTO"))
    # The fixed offset lets a rule's UNTIL, which is in UTC, be placed on this clock.
    start = wall(read_time(component.value("DTSTART") or "16010101")).replace(
        tzinfo=timezone(before)
    )
    dates = (item for line in component.lines("RDATE") for item in line.items)
    rule = read_rule(text) if (text := component.value("RRULE")) else None
    if rule:
        if rule.frequency != "YEARLY":
            raise ValueError("Clocks change by the year.")
        check(rule, start)
    return _Observance(start, before, after, tuple(wall(read_time(each)) for each in dates), rule)
