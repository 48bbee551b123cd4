"""VALARMs as minutes before the start (RFC 5545 3.6.6)."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

from icalendar import vDuration

from davenport_calendar.ical.parts import Part
from davenport_calendar.ical.times import Length, read_time, stamp
from davenport_dav.components import Component
from davenport_dav.lines import Line


def minutes_before(part: Part) -> list[int]:
    found = (_minutes(alarm, part) for alarm in part.component.components("VALARM"))
    return sorted({minutes for minutes in found if minutes is not None})


def with_alarms(part: Part, wanted: Iterable[int]) -> Component:
    """The alarms that are still wanted stay as they are, with their sound and their state."""
    wanted = set(wanted)
    alarms = part.component.components("VALARM")
    kept = part.component.remove(*(each for each in alarms if _minutes(each, part) not in wanted))
    return kept.add(*map(_alarm, sorted(wanted - set(minutes_before(part)))))


def _minutes(alarm: Component, part: Part) -> int | None:
    """None for a broken alarm, and for Apple's marker that there is no default alarm."""
    trigger = alarm.line("TRIGGER")
    if not trigger or alarm.value("ACTION").upper() == "NONE":
        return None
    with suppress(ValueError):
        if "P" in trigger.value.upper():
            from_end = (trigger.param("RELATED") or "").upper() == "END"
            return -(Length.read(trigger.value).total + from_end * part.length.total) // 60
        if part.start:
            return (stamp(part.start) - stamp(read_time(trigger.value))) // 60
    return None


def _alarm(minutes: int) -> Component:
    return Component.new(
        "VALARM",
        Line.new("ACTION", "DISPLAY"),
        Line.of_text("DESCRIPTION", "Reminder"),
        Line.new("TRIGGER", vDuration(timedelta(minutes=-minutes)).to_ical().decode()),
    )
