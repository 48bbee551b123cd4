"""The wall-clock times that a rule gives, for a bounded amount of work.

Strangers can put rules into a calendar, and dateutil cannot be stopped while it searches for a
match that never comes. This expander counts every day and time that it looks at, and starts at
the period asked for rather than at the series' first.
"""

from calendar import isleap, monthrange
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import count, islice

from davenport import TooLarge
from davenport_calendar.ical.rules import SECONDS_IN, BadRule, Rule
from davenport_calendar.ical.times import DAY, EARLIEST, LATEST, wall, zone_of

STEPS = 100_000
STEPS_OF_AN_OBJECT = 400_000
STEPS_TO_FIRST_MATCH = 20_000
MOST_IN_A_DAY = 100

_LAST_DAY = LATEST.toordinal()


class Exhausted(TooLarge):
    def __init__(self) -> None:
        super().__init__("That series has too many occurrences to work through. Nothing changed.")


class Budget:
    """The steps that all parts, rules, dates and zones of one calendar object may take together."""

    def __init__(self, steps: int = STEPS_OF_AN_OBJECT) -> None:
        self.spent = 0
        self._steps = steps

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent > self._steps:
            raise Exhausted


def expand(
    rule: Rule,
    start: date,
    since: datetime = EARLIEST,
    until: datetime = LATEST,
    budget: Budget | None = None,
) -> Iterator[datetime]:
    """The rule's times from `since` to `until`, both included, in order."""
    until = min(until, last_allowed(rule, start))
    first = wall(start)
    walk = _Walk(rule, start, STEPS, budget)
    if rule.count is None:
        return (each for each in walk.times(max(first, since), until) if each >= since)
    return (each for each in _counted(walk.times(first, until), first, rule.count) if each >= since)


def check(rule: Rule, start: date, budget: Budget | None = None) -> None:
    """Raise BadRule if the rule never matches, or would flood an agenda."""
    try:
        walk = _Walk(rule, start, STEPS_TO_FIRST_MATCH, budget)
        if next(walk.times(wall(start), LATEST), None) is None:
            raise BadRule("never matches a date")
        if rule.frequency in SECONDS_IN or rule.hours or rule.minutes or rule.seconds:
            early = list(islice(expand(rule, start, budget=budget), 2 * MOST_IN_A_DAY + 1))
            if len(early) > 2 * MOST_IN_A_DAY and early[-1] - early[0] < timedelta(days=2):
                raise BadRule(f"repeats more than {MOST_IN_A_DAY} times a day")
    except Exhausted:
        raise BadRule("never matches a date, or takes too long to work out") from None


def last_allowed(rule: Rule, start: date) -> datetime:
    """UNTIL on the series' wall clock. A bare date includes the whole of that day."""
    if rule.until is None:
        return LATEST
    if not isinstance(rule.until, datetime):
        return wall(rule.until) + timedelta(seconds=DAY - 1)
    zone = zone_of(start)
    return wall(rule.until.astimezone(zone) if zone and rule.until.tzinfo else rule.until)


def _counted(times: Iterator[datetime], first: datetime, total: int) -> Iterator[datetime]:
    """DTSTART counts as the first occurrence even where the rule does not give it."""
    left = total - 1
    for each in times:
        left -= each != first
        if left < 0:
            return
        yield each
        if left == 0:
            return


class _Walk:
    """One pass over a rule's periods. Days are ordinals, and times of day are seconds."""

    def __init__(self, rule: Rule, start: date, steps: int, budget: Budget | None) -> None:
        self._first = wall(start)
        self._rule = _completed(rule, self._first, timed=isinstance(start, datetime))
        self._steps = steps
        self._budget = budget or Budget()

    def times(self, since: datetime, until: datetime) -> Iterator[datetime]:
        """All from the day of `since` on, and perhaps some before it."""
        days = since.toordinal(), until.toordinal()
        within_a_day = self._rule.frequency in SECONDS_IN
        for day, second in self._short_periods(*days) if within_a_day else self._periods(*days):
            self._spend(1)
            found = datetime.fromordinal(day) + timedelta(seconds=second)
            if found > until:
                return
            if found >= self._first:
                yield found

    def _periods(self, since: int, until: int) -> Iterator[tuple[int, int]]:
        rule = self._rule
        self._budget.spend(len(rule.hours) * len(rule.minutes) * len(rule.seconds))
        seconds = _seconds(rule.hours, rule.minutes, rule.seconds)
        for candidates in self._candidates(since, until):
            self._spend(len(candidates) or 1)
            days = [day for day in candidates if _fits(rule, day)]
            if rule.positions and days:
                self._spend(len(rule.positions))
                for at in _picked(rule.positions, len(days) * len(seconds)):
                    yield days[at // len(seconds)], seconds[at % len(seconds)]
            else:
                yield from ((day, second) for day in days if day >= since for second in seconds)

    def _candidates(self, since: int, until: int) -> Iterator[Sequence[int]]:
        """The days of each period that touches the range."""
        rule, first = self._rule, self._first
        if rule.frequency in ("DAILY", "WEEKLY"):
            size = 7 if rule.frequency == "WEEKLY" else 1
            origin = first.toordinal() - (first.weekday() - rule.week_start) % size
            for day in _aligned(origin, size * rule.interval, since, until):
                yield range(day, day + size)
            return
        low, high = date.fromordinal(since), date.fromordinal(min(until, _LAST_DAY))
        if rule.frequency == "MONTHLY":
            origin, since, until = (day.year * 12 + day.month - 1 for day in (first, low, high))
            for month in _aligned(origin, rule.interval, since, until):
                yield _month(month // 12, month % 12 + 1)
            return
        for year in _aligned(first.year, rule.interval, low.year, high.year):
            yield [
                day for month in sorted(rule.months or range(1, 13)) for day in _month(year, month)
            ]

    def _short_periods(self, since: int, until: int) -> Iterator[tuple[int, int]]:
        rule, first = self._rule, self._first
        unit = SECONDS_IN[rule.frequency]
        step = unit * rule.interval
        origin = first.toordinal() * DAY + first.hour * 3600 + first.minute * 60 + first.second
        origin -= origin % unit
        zero = frozenset({0})
        inside = _seconds(
            zero, rule.minutes if unit > 60 else zero, rule.seconds if unit > 1 else zero
        )
        self._budget.spend(len(inside))
        if rule.positions:
            inside = [inside[at] for at in _picked(rule.positions, len(inside))]
        for day in range(since, until + 1) if inside else ():
            self._spend(1)
            if not _fits(rule, day):
                continue
            for second in range(max(origin - day * DAY, (origin - day * DAY) % step), DAY, step):
                self._spend(1)
                if _fits_clock(rule, second, unit):
                    yield from ((day, second + offset) for offset in inside)

    def _spend(self, steps: int) -> None:
        self._budget.spend(steps)
        self._steps -= steps
        if self._steps < 0:
            raise Exhausted


def _completed(rule: Rule, first: datetime, *, timed: bool) -> Rule:
    """The rule with whatever it leaves open taken from DTSTART."""
    filled: dict[str, frozenset[object]] = {}
    if not (rule.weekdays or rule.month_days or rule.year_days):
        if rule.frequency == "WEEKLY" or rule.weeks:
            filled["weekdays"] = frozenset({(first.weekday(), 0)})
        elif rule.frequency in ("MONTHLY", "YEARLY"):
            filled["month_days"] = frozenset({first.day})
            if rule.frequency == "YEARLY" and not rule.months:
                filled["months"] = frozenset({first.month})
    unit = SECONDS_IN.get(rule.frequency, DAY)
    clock = (
        ("hours", 3600, first.hour),
        ("minutes", 60, first.minute),
        ("seconds", 1, first.second),
    )
    for name, size, value in clock:
        # A series of whole days ignores these parts.
        if not timed or (size < unit and not getattr(rule, name)):
            filled[name] = frozenset({value})
    return replace(rule, **filled)  # type: ignore[arg-type]


def _fits(rule: Rule, ordinal: int) -> bool:
    day = date.fromordinal(ordinal)
    if rule.months and day.month not in rule.months:
        return False
    if rule.month_days and not _listed(rule.month_days, day.day, _month_size(day.year, day.month)):
        return False
    if rule.year_days and not _listed(rule.year_days, *_place_in_year(day)):
        return False
    if rule.weeks and not _listed(rule.weeks, *_week_in_year(day, rule.week_start)):
        return False
    return not rule.weekdays or _fits_weekday(rule, day)


def _fits_weekday(rule: Rule, day: date) -> bool:
    weekday = day.weekday()
    if (weekday, 0) in rule.weekdays:
        return True
    if rule.frequency not in ("MONTHLY", "YEARLY"):
        return any(listed == weekday for listed, _ in rule.weekdays)
    if rule.frequency == "MONTHLY" or rule.months:
        place, size = day.day, _month_size(day.year, day.month)
    else:
        place, size = _place_in_year(day)
    nth, nth_last = (place + 6) // 7, -((size - place) // 7 + 1)
    return (weekday, nth) in rule.weekdays or (weekday, nth_last) in rule.weekdays


def _fits_clock(rule: Rule, second: int, unit: int) -> bool:
    return (
        (not rule.hours or second // 3600 in rule.hours)
        and (unit > 60 or not rule.minutes or second // 60 % 60 in rule.minutes)
        and (unit > 1 or not rule.seconds or second % 60 in rule.seconds)
    )


def _listed(places: frozenset[int], place: int, size: int) -> bool:
    return place in places or place - size - 1 in places


def _place_in_year(day: date) -> tuple[int, int]:
    return day.toordinal() - date(day.year, 1, 1).toordinal() + 1, 365 + isleap(day.year)


def _week_in_year(day: date, week_start: int) -> tuple[int, int]:
    """A week belongs to the year that holds its fourth day."""
    place, size = _place_in_year(day + timedelta(days=3 - (day.weekday() - week_start) % 7))
    week = (place + 6) // 7
    return week, week + (size - place) // 7


def _picked(positions: frozenset[int], size: int) -> list[int]:
    return sorted({at - 1 if at > 0 else size + at for at in positions if abs(at) <= size})


def _aligned(origin: int, step: int, since: int, until: int) -> Iterator[int]:
    """Every `step` from `origin`, starting with the last that is not after `since`."""
    for value in count(since - (since - origin) % step, step):
        if value > until:
            return
        yield value


def _month(year: int, month: int) -> range:
    first = date(year, month, 1).toordinal()
    return range(first, first + _month_size(year, month))


@lru_cache(maxsize=4096)
def _month_size(year: int, month: int) -> int:
    return monthrange(year, month)[1]


@lru_cache(maxsize=64)
def _seconds(hours: frozenset[int], minutes: frozenset[int], seconds: frozenset[int]) -> list[int]:
    return sorted({h * 3600 + m * 60 + min(s, 59) for h in hours for m in minutes for s in seconds})
