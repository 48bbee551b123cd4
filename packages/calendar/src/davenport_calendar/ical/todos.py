"""What a VTODO says: whether it is done, when it is due, and which instance of it is open."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache

from davenport_calendar.ical.expansion import Exhausted
from davenport_calendar.ical.parts import Part
from davenport_calendar.ical.series import Occurrence, Series
from davenport_calendar.ical.times import stamp, wall, zone_of
from davenport_dav.lines import Line


@dataclass(frozen=True, slots=True)
class Open:
    occurrence: Occurrence
    missed: int


def is_done(part: Part) -> bool:
    if part.status:
        return part.status == "completed"
    return bool(part.component.value("COMPLETED")) or part.number("PERCENT-COMPLETE") == 100


def is_closed(part: Part) -> bool:
    return is_done(part) or part.status == "cancelled"


def due_of(occurrence: Occurrence | None) -> date | None:
    """A task may have a start and no due time."""
    if occurrence and occurrence.part.component.lines("DUE", "DURATION"):
        return occurrence.end
    return None


def parent_lines(part: Part) -> list[Line]:
    related = part.component.lines("RELATED-TO")
    return [line for line in related if (line.param("RELTYPE") or "PARENT").upper() == "PARENT"]


def parent_uid(part: Part) -> str:
    return next((line.text.strip() for line in parent_lines(part)), "")


def open_instance(series: Series, now: date) -> Open | None:
    """The latest instance that has come due and is not done or, failing that, the next one.

    Some programs move a repeating task on when it is completed, others record each completion as
    an exception, and others do neither. The first due date would make those years overdue.
    """
    if is_closed(series.main) and series.master:
        return None
    latest, missed, closed = None, 0, cache(is_closed)
    with suppress(Exhausted):
        for each in series.occurrences():
            come = stamp(each.end) <= stamp(now if zone_of(each.start) else wall(now))
            if latest and not come:
                break
            if closed(each.part):
                latest, missed = None, 0
            elif come:
                latest, missed = each, missed + bool(latest)
            else:
                return Open(each, 0)
    return Open(latest, missed) if latest else None


def shown_instance(series: Series, now: date) -> Open | None:
    """The open instance; for a task that is closed, the one that its main part describes."""
    if found := open_instance(series, now):
        return found
    return Open(own, 0) if (own := series.own(series.main)) else None
