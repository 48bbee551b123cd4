"""What every edit owes other programs: time stamps, SEQUENCE, and a VTIMEZONE for each TZID."""

from collections.abc import Sequence
from datetime import UTC, datetime

from davenport_calendar.edit.document import RECURRENCE, Document
from davenport_calendar.edit.vtimezone import vtimezone
from davenport_calendar.ical import people
from davenport_calendar.ical.parts import Part
from davenport_calendar.ical.series import Series
from davenport_calendar.ical.times import stamp, wall, write_time
from davenport_calendar.ical.zones import named_zone
from davenport_dav.components import Component
from davenport_dav.lines import Line


def finish(
    document: Document, before: Series | None, now: datetime, addresses: Sequence[str]
) -> bytes:
    """The bytes to store. `before` is the entry as the server has it, unless it is a new one."""
    if document.is_empty:
        return bytes(document.root)
    untouched = {bytes(part.component) for part in before.parts} if before else set()
    changed = [part for part in document.series.parts if bytes(part.component) not in untouched]
    moment = write_time(now.astimezone(UTC))

    def revised(part: Part) -> Component:
        component = part.component.set_text("DTSTAMP", moment).set_text("LAST-MODIFIED", moment)
        # Only the organizer counts revisions (RFC 5546 2.1.4).
        if before and not people.is_guest(component, addresses):
            number = max(part.sequence, _counterpart(part, before).sequence)
            number += _reschedules(part, document.series, before)
            if number != part.sequence:
                component = component.set_text("SEQUENCE", str(number))
        return component

    return bytes(with_zones(document.change(changed, revised), before, now))


def with_zones(document: Document, before: Series | None, now: datetime) -> Component:
    """Define each zone that a new line names."""
    old = {line.raw for part in (before.parts if before else ()) for line in part.component.lines()}
    series, root = document.series, document.root
    lines = (line for part in series.parts for line in part.component.lines())
    names = dict.fromkeys(line.param("TZID") for line in lines if line.raw not in old)
    year = min((wall(part.start).year for part in series.parts if part.start), default=now.year)
    first = series.parts[0].component
    for name in filter(None, names):
        if not series.zones.definition(name) and (zone := named_zone(name)):
            root = root.replace(first, vtimezone(name, zone, year, now.year), first)
    return root


def superseding(document: Document, number: int, now: datetime) -> Document:
    """An old version as the newest, or else attendees' programs would ignore it."""
    moment = write_time(now.astimezone(UTC))
    return document.change(
        document.series.parts,
        lambda part: part.component.set_text("DTSTAMP", moment).set_text("SEQUENCE", str(number)),
    )


def _counterpart(part: Part, before: Series) -> Part:
    return (part.replaces and before.exceptions.get(before.slot_of(part.replaces))) or before.main


def _reschedules(part: Part, series: Series, before: Series) -> bool:
    """Whether the time, the place or the status changed, or someone is no longer invited."""
    old = before.at(before.slot_of(part.replaces)) if part.replaces else before.own(before.main)
    new = series.own(part)
    was = old.part if old else before.main
    times = [each and (stamp(each.start), stamp(each.end)) for each in (old, new)]
    names = ["STATUS", "LOCATION", *(() if part.replaces else RECURRENCE)]
    invited = [{each.address for each in people.attendees(p.component)} for p in (was, part)]
    return (
        times[0] != times[1]
        or _values(was.component.lines(*names)) != _values(part.component.lines(*names))
        or not invited[0] <= invited[1]
    )


def _values(lines: Sequence[Line]) -> list[tuple[str, str]]:
    return sorted((line.name, line.value) for line in lines)
