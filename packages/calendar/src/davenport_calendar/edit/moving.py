"""Moving a whole series: its rule, its added and cancelled dates, and its exceptions."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from davenport_calendar.edit.document import Document, with_rule
from davenport_calendar.edit.occurrences import ending, only_rule
from davenport_calendar.edit.repeating import carried, endless, unclear
from davenport_calendar.ical.expansion import expand, last_allowed
from davenport_calendar.ical.parts import Part
from davenport_calendar.ical.rules import Rule
from davenport_calendar.ical.series import Occurrence, Series
from davenport_calendar.ical.times import (
    Form,
    Length,
    form_of,
    like,
    moved,
    restamp,
    stamp,
    wall,
    zone_of,
)
from davenport_dav.components import Component

# An UNTIL further off than this stands for "never", and is not worked out.
_FORESEEABLE = timedelta(days=50 * 365)


@dataclass(frozen=True, slots=True)
class Shift:
    """Does to any time what turns `origin` into `target`, on the wall clock."""

    origin: date
    target: date

    def __call__(self, value: date) -> date:
        old, new = wall(self.origin), wall(self.target)
        if (form_of(self.origin) == Form.DATE) != (form_of(self.target) == Form.DATE):
            day = moved(wall(value).date(), new.date() - old.date())
            return like(self.target, datetime.combine(day, new.time()))
        if (form_of(value) == Form.DATE) != (form_of(self.origin) == Form.DATE):
            return moved(value, new.date() - old.date())
        later = moved(value, new - old)
        return like(self.target, wall(later)) if zone_of(value) is zone_of(self.origin) else later


def move_series(
    document: Document,
    named: Occurrence,
    start: date | None,
    length: Length | None,
    *,
    new_rule: bool,
) -> tuple[Document, int]:
    """Put the named occurrence at `start`, and the others likewise. Also gives its new slot.

    With `new_rule` the old rule is left as it is, for the caller to replace.
    """
    series = document.series
    assert named.slot is not None
    origin = series.time_of(named.slot)
    # An occurrence that was moved by itself does not tell where the others are.
    regular = named.start if named.part.onward or not series.master else origin
    shift = Shift(origin, Shift(regular, start)(origin) if start else origin)
    if isinstance(shift.target, datetime) != isinstance(origin, datetime):
        length = length or named.length
    rule, place = None, _by(shift, series)
    if start and not new_rule and (old_rule := only_rule(series)):
        rule, place = _follow(series, old_rule, shift)
    if not series.master:  # The slots are those of a series that is somewhere else.
        place = series.time_of

    def master(part: Part) -> Component:
        assert part.start
        component = document.placed(part.component, place(stamp(part.start)), length or part.length)
        component = with_rule(component, rule) if rule else component
        return _with_dates(document, component, place) if start else component

    def exception(part: Part) -> Component:
        assert part.start and part.replaces
        slot = series.slot_of(part.replaces)
        own = Shift(series.time_of(slot), place(slot)) if series.master else shift
        begins = start if start and slot == named.slot else own(part.start)
        usual = part.length == series.main.length or slot == named.slot
        reformed = isinstance(begins, datetime) != isinstance(part.start, datetime)
        alike = isinstance(begins, datetime) == isinstance(shift.target, datetime)
        lasts = length if length and alike and (usual or reformed) else part.length
        component = document.placed(part.component, begins, lasts)
        return document.with_time(component, "RECURRENCE-ID", place(slot)) if start else component

    changed = document.change(series.parts, lambda p: exception(p) if p.replaces else master(p))
    return changed, stamp(place(named.slot))


def _by(shift: Shift, series: Series) -> Callable[[int], date]:
    return lambda slot: shift(series.time_of(slot))


def _follow(series: Series, rule: Rule, shift: Shift) -> tuple[Rule, Callable[[int], date]]:
    """The new rule, and where it puts each old slot: the nth occurrence stays the nth."""
    first = series.start
    assert first
    # An added date says nothing about where in the month the rule should fall.
    ruled = any(expand(rule, first, wall(shift.origin), wall(shift.origin)))
    origin = shift.origin if ruled else first
    new_rule, new_first = carried(rule, first, origin, shift(origin))
    new_first = new_first or shift(first)
    until = last_allowed(rule, first)
    ends = until - wall(first) < _FORESEEABLE
    known = max(stamp(shift.origin), *series.exceptions, *series.excluded, stamp(first))
    limit = max(wall(restamp(first, known)), until if ends else wall(first))
    pairs = list(
        zip(
            expand(endless(rule), first, until=limit),
            expand(endless(new_rule), new_first),
            strict=False,
        )
    )
    places = {stamp(like(first, old)): like(new_first, new) for old, new in pairs}
    places[stamp(first)] = new_first
    if wall(places.get(stamp(shift.origin), shift.target)) != wall(shift.target):
        raise unclear()
    if rule.until:
        last = max((new for old, new in pairs if old <= until), default=wall(new_first))
        new_rule = ending(new_rule, like(new_first, last if ends else until))
    return new_rule, lambda slot: places.get(slot) or shift(series.time_of(slot))


def _with_dates(document: Document, master: Component, place: Callable[[int], date]) -> Component:
    series = document.series
    added = []
    for slot, length in sorted(series.added.items(), key=lambda pair: pair[0]):
        line = document.line("RDATE", value := place(slot))
        if length and isinstance(value, datetime):
            line = line.with_value(f"{line.value}/PT{length.total}S").with_param("VALUE", "PERIOD")
        added.append(line)
    excluded = (document.line("EXDATE", place(slot)) for slot in sorted(series.excluded))
    return master.set("RDATE", *added).set("EXDATE", *excluded)
