"""A recurrence rule (RFC 5545 3.3.10): read, checked, and changed part by part."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

from icalendar import vRecur

from davenport_calendar.ical.times import read_time

WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
SECONDS_IN = {"SECONDLY": 1, "MINUTELY": 60, "HOURLY": 3600}
MAX_CHARACTERS = 2000

# The least and greatest value of each list of numbers. Zero is allowed only as the least.
_RANGES = {
    "BYSECOND": (0, 60),
    "BYMINUTE": (0, 59),
    "BYHOUR": (0, 23),
    "BYMONTHDAY": (-31, 31),
    "BYYEARDAY": (-366, 366),
    "BYWEEKNO": (-53, 53),
    "BYMONTH": (1, 12),
    "BYSETPOS": (-366, 366),
}
_OTHERS = {"FREQ", "INTERVAL", "COUNT", "UNTIL", "BYDAY", "WKST"}
# RFC 7529's parts are understood where they only state the default.
_DEFAULTS = {"RSCALE": "GREGORIAN", "SKIP": "OMIT"}


class BadRule(ValueError):
    """Its message finishes the sentence "The rule ...", and never quotes the rule."""


@dataclass(frozen=True, slots=True)
class Rule:
    text: str
    frequency: str
    interval: int
    count: int | None
    until: date | None
    week_start: int
    weekdays: frozenset[tuple[int, int]]
    """Each is a weekday, Monday being 0, and which of them in the month or year, 0 being all."""
    months: frozenset[int]
    weeks: frozenset[int]
    year_days: frozenset[int]
    month_days: frozenset[int]
    hours: frozenset[int]
    minutes: frozenset[int]
    seconds: frozenset[int]
    positions: frozenset[int]

    @property
    def parts(self) -> dict[str, str]:
        return _split(self.text)

    def with_parts(self, **changed: str | None) -> Rule:
        """Set parts, or remove those given as None. The others keep their order."""
        parts = self.parts | changed
        return read_rule(";".join(f"{name}={value}" for name, value in parts.items() if value))


@lru_cache(maxsize=1024)
def read_rule(text: str) -> Rule:
    if len(text) > MAX_CHARACTERS:
        raise BadRule(f"is longer than {MAX_CHARACTERS} characters")
    parts = _split(text)
    if any(parts.get(name, default) != default for name, default in _DEFAULTS.items()):
        raise BadRule("does not follow the plain Gregorian calendar")
    known = {name: value for name, value in parts.items() if not name.startswith("X-")}
    if "FREQ" not in known or known.keys() - _OTHERS - _RANGES.keys() - _DEFAULTS.keys():
        raise BadRule("is not RRULE text, such as FREQ=WEEKLY;BYDAY=MO,WE;COUNT=10")
    if any("=" in value for value in known.values()):  # icalendar would skip that part.
        raise BadRule("lacks a semicolon between two parts")
    try:
        until = read_time(known.pop("UNTIL")) if "UNTIL" in known else None
        values: Any = vRecur.from_ical(";".join(map("=".join, known.items())))
        numbers = {name: frozenset(map(int, values.get(name, ()))) for name in _RANGES}
        days = [(day.weekday, day.relative or 0) for day in values.get("BYDAY", ())]
        weekdays = frozenset((WEEKDAYS.index(day), nth) for day, nth in days)
        week_start = WEEKDAYS.index(parts.get("WKST", "MO"))
        interval, count = int(parts.get("INTERVAL", 1)), int(parts.get("COUNT", 0))
    except ValueError:
        raise BadRule("has a part that cannot be read") from None
    for name, (least, most) in _RANGES.items():
        if any(not least <= number <= most or (least and not number) for number in numbers[name]):
            raise BadRule(f"has a {name} out of range")
    if interval < 1:
        raise BadRule("has an INTERVAL below 1, so it never advances")
    return Rule(
        text=";".join(map("=".join, parts.items())),
        frequency=str(values["FREQ"][0]),
        interval=interval,
        # Some writers mean "no count" by 0 or -1.
        count=count if count > 0 else None,
        until=until,
        week_start=week_start,
        weekdays=weekdays,
        months=numbers["BYMONTH"],
        weeks=numbers["BYWEEKNO"],
        year_days=numbers["BYYEARDAY"],
        month_days=numbers["BYMONTHDAY"],
        hours=numbers["BYHOUR"],
        minutes=numbers["BYMINUTE"],
        seconds=numbers["BYSECOND"],
        positions=numbers["BYSETPOS"],
    )


def _split(text: str) -> dict[str, str]:
    """Exchange writes spaces inside lists, others escape commas or end with a semicolon."""
    bare = "".join(text.upper().replace("\\", "").split()).removeprefix("RRULE:")
    pairs = (part.partition("=") for part in bare.split(";") if part)
    return {name: value for name, equals, value in pairs if value or not equals}
