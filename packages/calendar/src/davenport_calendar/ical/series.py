"""All parts with one UID, and the occurrences that they make (RFC 5545 3.8.4.4, 3.8.5).

A *slot* is the stamp at which the rules put an occurrence. It names that occurrence wherever an
exception moves it, and exceptions are matched to it by instant, not by spelling.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property

from davenport_calendar.ical.expansion import Budget, check, expand, last_allowed
from davenport_calendar.ical.parts import KINDS, Part, read_part
from davenport_calendar.ical.rules import BadRule, Rule, read_rule
from davenport_calendar.ical.times import (
    DAWN,
    DAY,
    DUSK,
    LATEST,
    Length,
    align,
    clock_at,
    like,
    moved,
    restamp,
    stamp,
    wall,
)
from davenport_calendar.ical.zones import Zones
from davenport_dav.components import Component

MAX_RULES = 4
MAX_ONWARD = 20
_STEPS_OF_A_DATE = 4
_STEPS_OF_A_PART = 20


@dataclass(frozen=True, slots=True)
class Occurrence:
    part: Part
    slot: int | None
    """None for an entry that does not repeat."""
    start: date
    length: Length

    @property
    def end(self) -> date:
        return self.length.after(self.start)


@dataclass(frozen=True, slots=True)
class Problem:
    text: str
    """In Davenport's words. It finishes a sentence that starts with the entry's id."""
    hides: bool = False
    """Later occurrences may be missing because of it."""
    until: int = DUSK


class Series:
    """An entry: an event, a task or a note, whether it repeats or not."""

    def __init__(self, parts: Sequence[Part], zones: Zones) -> None:
        self.parts = parts
        self.zones = zones
        self.problems: list[Problem] = []
        # Of two versions of one thing, the one with the higher SEQUENCE, or else the later, holds.
        by_age = sorted(parts, key=lambda part: part.sequence)
        self.master = next((part for part in reversed(by_age) if not part.replaces), None)
        self.start = self.master.start if self.master else None
        self.exceptions = {self.slot_of(part.replaces): part for part in by_age if part.replaces}
        self.rules = self._read_rules("RRULE")
        self._exclusions = self._read_rules("EXRULE")
        self.added = dict(self._read_dates("RDATE"))
        self.excluded = {slot for slot, _ in self._read_dates("EXDATE")}
        self._note_unknown_zones()
        if sum(part.onward for part in self.exceptions.values()) > MAX_ONWARD:
            words = f"changes its later occurrences over {MAX_ONWARD} times; only that many apply"
            self.problems.append(Problem(words, hides=True))

    @cached_property
    def main(self) -> Part:
        """The master or, for someone invited only to single occurrences, the first of those."""
        return self.master or self.exceptions[min(self.exceptions)]

    @property
    def uid(self) -> str:
        return self.main.component.text("UID").strip()

    @property
    def kind(self) -> str:
        return KINDS[self.main.component.name]

    @property
    def recurring(self) -> bool:
        return bool(self.rules or self.added or self.exceptions)

    @property
    def current_parts(self) -> list[Part]:
        return [
            *filter(None, [self.master]),
            *(part for slot, part in self.exceptions.items() if self.stands(slot)),
        ]

    @property
    def horizon(self) -> int:
        """A stamp that no rule's slot passes, as far as can be told without expanding them."""
        limits = (stamp(last_allowed(rule, self.start)) for rule in self.rules if self.start)
        return max(limits, default=DAWN) + DAY

    def slot_of(self, value: date) -> int:
        return stamp(align(value, self.start) if self.start else value)

    def time_of(self, slot: int) -> date:
        """A slot on the series' own clock."""
        model = self.start or self.exceptions[slot].replaces
        assert model
        return next((value for _, value in self.slots(slot, slot + 1)), restamp(model, slot))

    def occurrences(self, since: int = DAWN, until: int = DUSK) -> Iterator[Occurrence]:
        """Those that touch the range of stamps, by start. Raises Exhausted on the way."""
        streams = [self._spelled_out(), *(self._run(*run, since, until) for run in self._runs())]
        for each in heapq.merge(*streams, key=lambda each: stamp(each.start)):
            start = stamp(each.start)
            if start >= until:
                return
            if start >= since or stamp(each.end) > since:
                yield each

    def own(self, part: Part) -> Occurrence | None:
        """The occurrence that a part spells out, if it has a date."""
        if not part.start:
            return None
        slot = self.slot_of(part.replaces or part.start) if self.recurring else None
        return Occurrence(part, slot, part.start, part.length)

    def at(self, slot: int) -> Occurrence | None:
        if own := next((each for each in self._spelled_out() if each.slot == slot), None):
            return own
        for part, first, last in self._runs():
            if first <= slot < last and slot not in self.exceptions:
                return next(self._placed(part, first, self.slots(slot, slot + 1)), None)
        return None

    def stands(self, slot: int) -> bool:
        """Whether an exception holds although its slot may be excluded.

        Some programs exclude every slot that they override. Others delete an exception by
        excluding its slot, and then the master is the newer of the two.
        """
        return slot not in self.excluded or self.exceptions[slot].sequence >= self.main.sequence

    def slots(self, since: int = DAWN, until: int = DUSK) -> Iterator[tuple[int, date]]:
        """What the master's rules and dates give in the range, less what it excludes."""
        if not (start := self.start):
            return
        bounds = clock_at(since - DAY), clock_at(until + DAY), self.zones.budget
        # Ending a rule before its start is how some programs delete all occurrences.
        void = self.rules and all(last_allowed(rule, start) < wall(start) for rule in self.rules)
        listed = sorted(self.added if void else {stamp(start), *self.added})
        dates = ((slot, restamp(start, slot)) for slot in listed)
        ruled = (self._stamped(start, expand(rule, start, *bounds)) for rule in self.rules)
        barred = heapq.merge(*(expand(rule, start, *bounds) for rule in self._exclusions))
        next_barred, previous = next(barred, LATEST), None
        for slot, value in heapq.merge(*ruled, dates, key=lambda pair: pair[0]):
            if slot >= until:
                return
            while next_barred < LATEST and next_barred < wall(value):
                next_barred = next(barred, LATEST)
            wanted = slot >= since and slot != previous and slot not in self.excluded
            if wanted and (next_barred == LATEST or next_barred != wall(value)):
                yield slot, value
            previous = slot

    def _stamped(self, start: date, clocks: Iterable[datetime]) -> Iterator[tuple[int, date]]:
        for clock in clocks:
            value = self.zones.charged(like(start, clock))
            yield stamp(value), value

    def _spelled_out(self) -> list[Occurrence]:
        """The occurrences that have a part of their own."""
        if not self.recurring:
            if not self.start or stamp(self.start) in self.excluded:
                return []
            return [Occurrence(self.main, None, self.start, self.main.length)]
        own = (
            Occurrence(part, slot, part.start, part.length)
            for slot, part in self.exceptions.items()
            if part.start and self.stands(slot)
        )
        return sorted(own, key=lambda each: stamp(each.start))

    def _runs(self) -> Iterator[tuple[Part, int, int]]:
        """Each part that shapes a range of slots: the master, then every onward exception."""
        if self.master and self.recurring:
            onward = sorted(slot for slot, part in self.exceptions.items() if part.onward)
            onward = onward[:MAX_ONWARD]
            parts = [self.master, *(self.exceptions[slot] for slot in onward)]
            yield from zip(parts, [DAWN, *onward], [*onward, DUSK], strict=True)

    def _run(
        self, part: Part, first: int, last: int, since: int, until: int
    ) -> Iterator[Occurrence]:
        shift = stamp(part.start) - first if part.replaces and part.start else 0
        longest = max(
            each.total for each in (part.length, *self.added.values()) if each is not None
        )
        low, high = since - shift - longest - DAY, until - shift + DAY
        slots = self.slots(max(first, low), min(last, high))
        return self._placed(part, first, (each for each in slots if each[0] not in self.exceptions))

    def _placed(
        self, part: Part, first: int, slots: Iterable[tuple[int, date]]
    ) -> Iterator[Occurrence]:
        shift = timedelta()
        if part.replaces and part.start and self.start:
            shift = wall(part.start) - wall(restamp(self.start, first))
        for slot, start in slots:
            if part.replaces and part.start:
                start = like(part.start, wall(moved(wall(start), shift)))
            yield Occurrence(part, slot, start, self.added.get(slot) or part.length)

    def _read_rules(self, name: str) -> list[Rule]:
        if not (self.master and self.start):
            return []
        texts = list(dict.fromkeys(line.value for line in self.master.component.lines(name)))
        rules = []
        for at, text in enumerate(filter(str.strip, texts[: MAX_RULES + 1])):
            until = DUSK
            try:
                if at == MAX_RULES:
                    raise BadRule(f"is one of more than {MAX_RULES}")
                rule = read_rule(text)
                until = stamp(last_allowed(rule, self.start))
                check(rule, self.start, self.zones.budget)
                rules.append(rule)
            except BadRule as error:
                words = f"has a repeat rule that {error}, so the rule is ignored"
                self.problems.append(Problem(words, hides=True, until=until))
        return rules

    def _read_dates(self, name: str) -> Iterator[tuple[int, Length | None]]:
        """Each slot, with its own length if it is a period."""
        for line in self.master.component.lines(name) if self.master and self.start else ():
            for item in line.items:
                self.zones.budget.spend(_STEPS_OF_A_DATE)
                first, _, last = item.partition("/")
                with suppress(ValueError):
                    start, length = self.zones.read(line, first), None
                    if "P" in last.upper():
                        length = Length.read(last)
                    elif last:
                        length = Length.between(start, self.zones.read(line, last))
                    usable = length and length.total > 0 and isinstance(self.start, datetime)
                    yield self.slot_of(start), length if usable else None

    def _note_unknown_zones(self) -> None:
        for part in self.parts:
            if isinstance(part.start, datetime) and not part.start.tzinfo:
                line = part.component.line("DTSTART")
                if line and line.param("TZID"):
                    self.problems.append(Problem("names an unknown time zone; it is read as local"))
                    return


def read_series(root: Component, budget: Budget | None = None) -> list[Series]:
    """A file's entries. CalDAV allows one, but exports and lenient servers have more."""
    zones = Zones(root, budget)
    groups: dict[object, list[Part]] = {}
    for component in root.walk(*KINDS):
        zones.budget.spend(_STEPS_OF_A_PART)
        uid = component.text("UID").strip()
        key = (component.name, uid) if uid else component
        groups.setdefault(key, []).append(read_part(component, zones))
    return [Series(parts, zones) for parts in groups.values()]
