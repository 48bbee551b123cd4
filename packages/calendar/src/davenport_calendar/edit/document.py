"""A calendar object under edit, and the one entry in it that the edit is about."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Self

from davenport_calendar.ical.expansion import Budget
from davenport_calendar.ical.parts import KINDS, Part, end_name
from davenport_calendar.ical.rules import Rule
from davenport_calendar.ical.series import Series, read_series
from davenport_calendar.ical.times import Length, write_time, zone_of
from davenport_dav.components import Component
from davenport_dav.lines import Line

PRODUCT = "-//Davenport//Calendar//EN"
RECURRENCE = ("RRULE", "EXRULE", "RDATE", "EXDATE")
STEPS_OF_AN_EDIT = 5_000_000
"""More than a read takes: under a COUNT, each exception is looked up from the series' start."""


def new_uid() -> str:
    return str(uuid.uuid4())


def new_file(*components: Component) -> Component:
    head = Line.new("VERSION", "2.0"), Line.new("PRODID", PRODUCT)
    return Component("", (Component.new("VCALENDAR", *head, *components),))


@dataclass(frozen=True)
class Document:
    root: Component
    name: str
    uid: str

    @classmethod
    def new(cls, name: str, now: datetime) -> Self:
        uid, created = new_uid(), write_time(now.astimezone(UTC))
        lines = Line.new("UID", uid), Line.new("DTSTAMP", created), Line.new("CREATED", created)
        return cls(new_file(Component.new(name, *lines)), name, uid)

    @classmethod
    def open(cls, root: Component, series: Series) -> Self:
        """Settle whatever the entry leaves to a reader's judgement, which an edit could tip."""
        main, uid = series.main.component, series.uid or new_uid()
        kept = set(series.current_parts)
        swaps: dict[Component, Sequence[Component]]
        swaps = {part.component: [] for part in series.parts if part not in kept}
        document = cls(root, main.name, uid)
        if series.master:
            overridden = {slot for slot in series.exceptions if series.stands(slot)}
            master = keep_dates(series, main, "EXDATE", lambda slot: slot not in overridden)
            swaps[main] = [master]
        if not series.uid:
            swaps[main] = [each.set_text("UID", uid) for each in swaps.get(main, [main])]
        return document.swap(swaps)

    @cached_property
    def series(self) -> Series:
        entries = read_series(self.root, Budget(STEPS_OF_AN_EDIT))
        return next(each for each in entries if self._is_mine(each.main.component))

    @property
    def is_empty(self) -> bool:
        return not any(map(self._is_mine, self.root.walk(*KINDS)))

    def swap(self, swaps: Mapping[Component, Sequence[Component]]) -> Self:
        """Put any number of components in the place of each."""
        return replace(self, root=_swapped(self.root, swaps))

    def change(self, parts: Sequence[Part], edit: Callable[[Part], Component]) -> Self:
        return self.swap({part.component: [edit(part)] for part in parts})

    def add(self, *components: Component) -> Self:
        last = self.series.parts[-1].component
        return self.swap({last: [last, *components]})

    def renamed(self, uid: str) -> Self:
        """The entry alone, as a new one."""
        swaps = {
            each: [each.set_text("UID", uid)] if self._is_mine(each) else []
            for each in self.root.walk(*KINDS)
        }
        return replace(self.swap(swaps), uid=uid)

    def line(self, name: str, value: date, model: Line | None = None) -> Line:
        """A line for a time. `model` is the one that it replaces, whose other parameters stay."""
        # A TZID cannot say "the second 02:30" of the night that the clocks go back.
        if isinstance(value, datetime) and value.fold and value.tzinfo:
            value = value.astimezone(UTC)
        timed = isinstance(value, datetime)
        zone = self.series.zones.name_of(zone_of(value)) if timed else None
        line = model or Line.new(name, "")
        if line.value != write_time(value):
            line = line.with_value(write_time(value))
        if line.param("TZID") != zone:
            line = line.with_param("TZID", *filter(None, [zone]))
        if ((line.param("VALUE") or "").upper() == "DATE") == timed:
            line = line.with_param("VALUE", *([] if timed else ["DATE"]))
        return line

    def with_time(self, component: Component, name: str, value: date) -> Component:
        return component.set(name, self.line(name, value, component.line(name)))

    def placed(self, component: Component, start: date, length: Length) -> Component:
        """The component at another time. A task keeps to the times that it had."""
        is_task, had_start = component.name == "VTODO", bool(component.line("DTSTART"))
        has_end = component.name == "VEVENT" or (
            is_task and (not had_start or bool(component.lines("DUE", "DURATION")))
        )
        if had_start or not is_task:
            component = self.with_time(component, "DTSTART", start)
        if not has_end or _lasts(component, length):
            return component
        if not (length.total or is_task):  # DTEND must be later than DTSTART.
            return component.without("DTEND").set_text("DURATION", "PT0S")
        return self.with_time(component, end_name(component), length.after(start)).without(
            "DURATION"
        )

    def _is_mine(self, component: Component) -> bool:
        return component.name == self.name and component.text("UID").strip() == self.uid


def with_rule(component: Component, rule: Rule | None) -> Component:
    if rule is None:
        return component.without("RRULE")
    line = component.line("RRULE")
    return component.set(
        "RRULE", line.with_value(rule.text) if line else Line.new("RRULE", rule.text)
    )


def keep_dates(
    series: Series, component: Component, name: str, keep: Callable[[int], bool]
) -> Component:
    """Leave out some of the RDATEs or EXDATEs, by slot."""

    def stays(line: Line, item: str) -> bool:
        try:
            return keep(series.slot_of(series.zones.read(line, item.partition("/")[0])))
        except ValueError:
            return True

    for line in component.lines(name):
        kept = [item for item in line.items if stays(line, item)]
        if kept != line.items:
            component = component.replace(
                line, *([line.with_value(",".join(kept))] if kept else [])
            )
    return component


def _lasts(component: Component, length: Length) -> bool:
    """Whether its DURATION, if it has one, already says so."""
    try:
        return not component.line("DTEND") and Length.read(component.value("DURATION")) == length
    except ValueError:
        return False


def _swapped(parent: Component, swaps: Mapping[Component, Sequence[Component]]) -> Component:
    children: list[Line | Component] = []
    for child in parent.children:
        if isinstance(child, Line) or child.name == "VTIMEZONE":
            children.append(child)
        else:
            children += swaps.get(child, [child if child.name in KINDS else _swapped(child, swaps)])
    return replace(parent, children=tuple(children))
