"""Completing a task, moving its due time, and giving it a parent."""

from datetime import UTC, date, datetime

from davenport_calendar.edit import occurrences
from davenport_calendar.edit.document import RECURRENCE, Document
from davenport_calendar.edit.moving import move_series
from davenport_calendar.ical import todos
from davenport_calendar.ical.parts import Part
from davenport_calendar.ical.times import Length, form_of, stamp, write_time
from davenport_dav.components import Component
from davenport_dav.lines import Line


def complete(document: Document, now: datetime) -> Document:
    """A repeating task moves on to its next instance, and is done only after its last."""
    series = document.series
    found = todos.open_instance(series, now)
    if found and (slot := found.occurrence.slot) is not None:
        if series.exceptions:
            # The program that keeps this task records each completion; so do we.
            document = occurrences.detach(document, [slot])
            return document.change([document.series.exceptions[slot]], lambda p: _done(p, now))
        if later := next(series.slots(slot + 1), None):
            document = occurrences.tail(document, later[0])
            return document.change([document.series.main], _reopened)
        document = occurrences.tail(document, slot)
    return document.change([document.series.main], lambda part: _done(part, now))


def reopen(document: Document) -> Document:
    main = document.series.main
    return document.change([main], _reopened) if todos.is_closed(main) else document


def with_due(document: Document, due: date | None, now: datetime, *, new_rule: bool) -> Document:
    series = document.series
    if due is None:
        bare = series.main.component.without("DUE", "DURATION", *RECURRENCE)
        return document.change(series.parts, lambda p: p.component if p.replaces else bare)
    found = todos.shown_instance(series, now)
    if found and todos.due_of(found.occurrence) and (slot := found.occurrence.slot) is not None:
        if not series.exceptions:
            document = occurrences.tail(document, slot)
        named = found.occurrence
        lead = named.length if form_of(named.start) == form_of(due) else Length()
        start = Length(-lead.days, -lead.seconds).after(due)
        return move_series(document, named, start, lead, new_rule=new_rule)[0]
    part = series.main
    component = document.with_time(part.component, "DUE", due).without("DURATION")
    # A start must have the form of the due time, and may not come after it.
    if component.line("DTSTART") and part.start:
        fits = form_of(part.start) == form_of(due) and stamp(part.start) <= stamp(due)
        component = component if fits else document.with_time(component, "DTSTART", due)
    return document.swap({part.component: [component]})


def with_parent(part: Part, uid: str) -> Component:
    if todos.parent_uid(part) == uid:
        return part.component
    orphan = part.component.remove(*todos.parent_lines(part))
    return orphan.add(Line.of_text("RELATED-TO", uid, {"RELTYPE": "PARENT"})) if uid else orphan


def _done(part: Part, now: datetime) -> Component:
    if todos.is_done(part):
        return part.component
    component = part.component.set_text("STATUS", "COMPLETED").set_text("PERCENT-COMPLETE", "100")
    return component.set_text("COMPLETED", write_time(now.astimezone(UTC)))


def _reopened(part: Part) -> Component:
    return part.component.without("COMPLETED", "PERCENT-COMPLETE").set_text(
        "STATUS", "NEEDS-ACTION"
    )
