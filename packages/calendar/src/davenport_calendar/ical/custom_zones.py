"""A time zone that only a VTIMEZONE defines (RFC 5545 3.6.5).

icalendar keeps such zones in one table for the whole process, by name, so one invitation could
shift other events; and it expands their rules without bound. These are keyed by their content.
"""

from bisect import bisect
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from itertools import islice

from icalendar import vUTCOffset

from davenport_calendar.ical.expansion import STEPS, Budget, Exhausted, check, expand, last_allowed
from davenport_calendar.ical.rules import Rule, read_rule
from davenport_calendar.ical.times import EARLIEST, LATEST, read_time, wall
from davenport_dav.components import Component, parse

MAX_ONSETS = 2000
MAX_LASTING_RULES = 6
_NEAR = 12
_FAR_OFF = 2100


@dataclass(frozen=True, slots=True, order=True)
class _Onset:
    at: datetime
    """On the clock as it ran before."""
    before: timedelta
    after: timedelta


@dataclass(frozen=True, slots=True)
class _Yearly:
    """An observance whose rule still holds."""

    first: _Onset
    start: datetime
    rule: Rule

    def onsets(self, year: int) -> list[_Onset]:
        """Those of the year, the next one and the two before."""
        since = EARLIEST.replace(year=max(year - 2, EARLIEST.year))
        until = LATEST.replace(year=min(year + 1, LATEST.year))
        with suppress(Exhausted):
            times = islice(expand(self.rule, self.start, since, until), _NEAR)
            return [replace(self.first, at=at) for at in times]
        return []


class CustomZone(tzinfo):
    """Like zoneinfo, it reads a skipped or doubled time by the offset before the change."""

    def __init__(self, key: str, fixed: list[_Onset], yearly: list[_Yearly]) -> None:
        self.key = key
        self._fixed = sorted(fixed)
        self._yearly = yearly
        self.steps_a_year = sum(4 * 31 * (len(each.rule.months) or 12) for each in yearly)
        """About what it takes to work out the onsets around one more year."""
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
        """The last onsets up to the end of the next year."""
        if year not in self._years:
            end = bisect(self._fixed, year + 1, key=lambda onset: onset.at.year)
            ruled = (onset for each in self._yearly for onset in each.onsets(year))
            onsets = sorted([*self._fixed[max(end - _NEAR, 0) : end], *ruled])
            self._years[year] = onsets or self._fixed[:1]
        return self._years[year]


@lru_cache(maxsize=64)
def custom_zone(definition: bytes) -> tuple[CustomZone | None, int]:
    """The zone of one VTIMEZONE, and the steps that reading it took."""
    budget = Budget(STEPS)
    return _read_zone(definition, budget), budget.spent


def _read_zone(definition: bytes, budget: Budget) -> CustomZone | None:
    """None if it has no usable rules, or more than any real zone."""
    (component,) = parse(definition).components()
    fixed: list[_Onset] = []
    yearly: list[_Yearly] = []
    for each in component.components("STANDARD", "DAYLIGHT"):
        try:
            onsets, lasting = _read_observance(each, budget)
        except ValueError, Exhausted:
            return None
        fixed += onsets
        yearly += filter(None, [lasting])
        if len(fixed) > MAX_ONSETS or len(yearly) > MAX_LASTING_RULES:
            return None
    return CustomZone(component.text("TZID").strip(), fixed, yearly) if fixed else None


def _read_observance(component: Component, budget: Budget) -> tuple[list[_Onset], _Yearly | None]:
    after = vUTCOffset.from_ical(component.value("TZOFFSETTO"))
    before = vUTCOffset.from_ical(component.value("TZOFFSETFROM") or component.value("TZOFFSETTO"))
    first = _Onset(wall(read_time(component.value("DTSTART") or "16010101")), before, after)
    dates = (item for line in component.lines("RDATE") for item in line.items)
    times, lasting = [first.at, *(wall(read_time(each)) for each in dates)], None
    if text := component.value("RRULE"):
        # The fixed offset lets the rule's UNTIL, which is in UTC, be placed on this clock.
        rule, start = read_rule(text), first.at.replace(tzinfo=timezone(before))
        if rule.frequency != "YEARLY" or rule.interval > 1:
            raise ValueError("Clocks change by the year.")
        check(rule, start, budget)
        if rule.count or last_allowed(rule, start).year < _FAR_OFF:
            times += islice(expand(rule, start, budget=budget), MAX_ONSETS)
        else:
            lasting = _Yearly(first, start, rule)
    return [replace(first, at=at) for at in times], lasting
