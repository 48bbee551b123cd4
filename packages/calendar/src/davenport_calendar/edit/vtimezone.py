"""A VTIMEZONE for an IANA zone, so that every program reads a TZID the same way.

icalendar's own lists single dates and ends in 2038. This one ends in yearly rules, which is what
an endless series needs and what Outlook understands.
"""

from calendar import monthrange
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta, tzinfo
from functools import lru_cache

from icalendar import vUTCOffset

from davenport_calendar.ical.rules import WEEKDAYS
from davenport_calendar.ical.times import (
    DAY,
    EARLIEST,
    LATEST,
    Form,
    clock_at,
    from_stamp,
    stamp,
    write_time,
)
from davenport_dav.components import Component
from davenport_dav.lines import Line

# Within twelve years a weekday falls on each of the seven days that its rule allows.
_YEARS_AHEAD = 12
_FIRST_YEAR = 1900
_STEP = 6 * DAY


@dataclass(frozen=True, slots=True)
class _Change:
    at: int
    """A stamp on the clock as it ran before."""
    before: timedelta
    after: timedelta
    name: str


@lru_cache(maxsize=32)
def vtimezone(name: str, zone: tzinfo, year: int, this_year: int) -> Component:
    """Right from `year` on, for as long as the zone keeps the rules that it has now."""
    first, last = min(max(year - 1, _FIRST_YEAR), this_year), this_year + _YEARS_AHEAD
    start, end = stamp(EARLIEST.replace(year=first)), stamp(LATEST.replace(year=last))
    changes = list(_changes(zone, start, end))
    offset, label = _state(zone, start)
    rules: dict[_Change, str] = {}
    singles = [] if changes else [_Change(start, offset, offset, label)]
    for kind in dict.fromkeys((each.before, each.after) for each in changes):
        alike = [each for each in changes if (each.before, each.after) == kind]
        since = next((at for at in range(len(alike)) if _rule(alike[at:], last)), len(alike))
        singles += alike[:since]
        if since < len(alike):
            rules[alike[since]] = _rule(alike[since:], last)
    if changes and (len(rules) != 2 or singles):
        singles.append(_Change(start, offset, offset, label))
    ordered = sorted([*singles, *rules], key=lambda each: each.at)
    observances = (_observance(each, rules.get(each, ""), changes) for each in ordered)
    return Component.new("VTIMEZONE", Line.of_text("TZID", name), *observances)


def _state(zone: tzinfo, seconds: int) -> tuple[timedelta, str]:
    moment = clock_at(seconds).replace(tzinfo=zone)
    local = zone.fromutc(moment)
    return local.utcoffset() or timedelta(), local.tzname() or ""


def _changes(zone: tzinfo, start: int, end: int) -> Iterator[_Change]:
    for low in range(start, end, _STEP):
        high, (before, _) = low + _STEP, _state(zone, low)
        if _state(zone, high)[0] == before:
            continue
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if _state(zone, middle)[0] == before else (low, middle)
        yield _Change(high + int(before.total_seconds()), before, *_state(zone, high))


def _rule(changes: Sequence[_Change], last_year: int) -> str:
    """The yearly rule that gives just these changes, up to the last year; or ""."""
    clocks = [clock_at(each.at) for each in changes]
    first = clocks[0]
    yearly = [each.year for each in clocks] == list(range(first.year, last_year + 1))
    alike = len({(each.month, each.weekday(), each.time()) for each in clocks}) == 1
    if not (yearly and alike and len(clocks) >= _YEARS_AHEAD - 2):
        return ""
    start, weekday = f"FREQ=YEARLY;BYMONTH={first.month};BYDAY=", WEEKDAYS[first.weekday()]
    days = [each.day for each in clocks]
    if all(each.day + 7 > monthrange(each.year, each.month)[1] for each in clocks):
        return f"{start}-1{weekday}"
    if len(nth := {(day + 6) // 7 for day in days}) == 1:
        return f"{start}{nth.pop()}{weekday}"
    if max(days) - min(days) == 6:
        return f"{start}{weekday};BYMONTHDAY={','.join(map(str, range(min(days), max(days) + 1)))}"
    return ""


def _observance(change: _Change, rule: str, changes: Sequence[_Change]) -> Component:
    goes_back = any(each.at > change.at and each.after == change.before for each in changes)
    summer = change.after > change.before and (goes_back or bool(rule))
    return Component.new(
        "DAYLIGHT" if summer else "STANDARD",
        Line.new("DTSTART", write_time(from_stamp(change.at, Form.FLOATING))),
        Line.new("TZOFFSETFROM", vUTCOffset(change.before).to_ical()),
        Line.new("TZOFFSETTO", vUTCOffset(change.after).to_ical()),
        Line.of_text("TZNAME", change.name),
        *([Line.new("RRULE", rule)] if rule else []),
    )
