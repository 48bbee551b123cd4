"""An entry before and after a change, field by field, for the person who is asked."""

from collections.abc import Sequence
from datetime import date, datetime, tzinfo

from davenport import Difference, counted
from davenport_calendar.details import description_of
from davenport_calendar.ical import alarms, people, todos
from davenport_calendar.ical.series import Occurrence, Series, read_series
from davenport_calendar.ical.times import local, zone_of
from davenport_dav.calendar_steps import UpdateCalendar
from davenport_dav.components import parse
from davenport_dav.previews import Facts, differences

MOST_OCCURRENCES = 10

_SPOKEN = {"due": "due date", "free": "availability"}


def spoken(value: date | None, zone: tzinfo) -> str:
    if value is None:
        return ""
    value = local(value, zone)
    return f"{value:%a %Y-%m-%d %H:%M}" if isinstance(value, datetime) else f"{value:%a %Y-%m-%d}"


def facts(series: Series, found: Occurrence | None, zone: tzinfo) -> Facts:
    part = found.part if found else series.main
    component = part.component
    description, hid_text = description_of(component)
    times = {"date": spoken(found.start if found else None, zone)}
    if series.kind == "event":
        times = {"start": times["date"], "end": spoken(found.end if found else None, zone)}
    elif series.kind == "task":
        times = {"due": spoken(todos.due_of(found), zone)}
    return {
        "summary": part.summary,
        **times,
        "timezone": getattr(zone_of(part.start), "key", ""),
        "recurrence": " ".join(rule.text for rule in series.rules),
        "location": part.location,
        "description": description + "\n(and hidden text)" * hid_text,
        "status": part.status,
        "free": "yes" if part.transparent else "",
        "priority": str(part.number("PRIORITY") or ""),
        "parent": todos.parent_uid(part),
        "alarms": ", ".join(f"{each} min before" for each in alarms.minutes_before(part)),
        "organizer": str(people.organizer(component) or ""),
        "attendees": "\n".join(f"{each} ({each.answer})" for each in people.attendees(component)),
    }


def of_calendar(step: UpdateCalendar) -> list[Difference]:
    return [Difference(key, getattr(step.calendar, key), new) for key, new in step.fields.items()]


def changing(rows: Sequence[Difference], what: str) -> str:
    """`Change the start and end of 1 event`."""
    names = [_SPOKEN.get(row.field, row.field) for row in rows]
    listed = " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
    return f"Change the {listed} of {what}" if names else f"Change {what}"


def between(before: bytes | None, after: bytes | None, zone: tzinfo) -> list[Difference]:
    """For when no occurrence is named: the main part, and each occurrence that is singled out."""
    sides = [
        next(iter(read_series(parse(data))), None) if data else None for data in (before, after)
    ]
    old, new = sides
    was, now = (facts(each, each.own(each.main), zone) if each else {} for each in sides)
    rows = differences(was, now)
    if not (old and new):
        return rows
    slots = sorted({*old.exceptions, *new.exceptions} | (old.excluded ^ new.excluded))
    changed = []
    for slot in slots:
        found = [(each, each.at(slot)) for each in (old, new)]
        was, now = (facts(each, at, zone) if at else {} for each, at in found)
        day = (was or now).get("start", "occurrence")
        if own := [row for row in differences(was, now, f"{day}: ") if _is_new(row, rows)]:
            changed.append(own)
    if more := len(changed[MOST_OCCURRENCES:]):
        changed[MOST_OCCURRENCES:] = [[Difference("also", after=counted(more, "other occurrence"))]]
    return rows + [row for own in changed for row in own]


def _is_new(row: Difference, shown: list[Difference]) -> bool:
    return all((row.before, row.after) != (each.before, each.after) for each in shown)
