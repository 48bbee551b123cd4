"""What updating, deleting and answering do to an event, for each scope."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice

from davenport import InvalidInput, TooLarge
from davenport_calendar.arguments import Scope
from davenport_calendar.edit import occurrences
from davenport_calendar.edit.document import Document, new_uid
from davenport_calendar.edit.fields import Fields, with_answer, with_organizer
from davenport_calendar.edit.moving import move_series
from davenport_calendar.edit.repeating import set_rule
from davenport_calendar.ical.series import Occurrence, Series
from davenport_calendar.ical.times import Length

MOST_SEPARATE_ANSWERS = 150


@dataclass(frozen=True, slots=True)
class Update:
    fields: Fields
    start: date | None = None
    length: Length | None = None
    rule: str | None = None
    """None leaves the rule as it is, and "" ends the repeating."""
    organizer: str = ""
    """For an event that gains its first attendee."""


@dataclass(frozen=True, slots=True)
class Updated:
    document: Document
    slot: int | None
    """Where the named occurrence is now."""
    head: Document | None = None
    """After a split, what is left of the old series. `document` is then a new one."""


def update(document: Document, slot: int | None, scope: Scope, change: Update) -> Updated:
    series = document.series
    if slot is None:
        return Updated(_update_single(document, change), None)
    if scope == "occurrence":
        return Updated(_update_occurrence(document, slot, change), slot)
    if scope == "series" or not occurrences.has_earlier(series, slot):
        return Updated(*_update_series(document, slot, change))
    if series.master:
        rest = occurrences.tail(document, slot).renamed(new_uid())
        return Updated(*_update_series(rest, slot, change), occurrences.head(document, slot))
    rest, _ = _update_series(occurrences.tail(document, slot), slot, change)
    later = (part.component for part in rest.series.parts)
    return Updated(occurrences.head(document, slot).add(*later), slot)


def delete(document: Document, slot: int | None, scope: Scope) -> Document:
    """What is left. A series whose last occurrence goes is removed altogether."""
    if slot is not None and scope != "series":
        cut = occurrences.exclude if scope == "occurrence" else occurrences.head
        document = cut(document, slot)
        if document.is_empty or any(document.series.occurrences()):
            return document
    return document.swap({part.component: [] for part in document.series.parts})


def respond(
    document: Document, slot: int | None, scope: Scope, addresses: Sequence[str], answer: str
) -> Document:
    """A guest may not split a series, so `following` answers occurrence by occurrence."""
    series = document.series
    if slot is None or scope == "series":
        return document.change(series.parts, lambda part: with_answer(part, addresses, answer))
    later = [slot] if scope == "occurrence" else _few(series, since=slot)
    separate = later if later is not None else _few(series, until=slot)
    if separate is None:
        raise TooLarge("The series is too long to answer in part. Answer for the whole series.")
    document = occurrences.detach(document, separate)
    series = document.series
    last = slot if scope == "occurrence" else max(series.exceptions, default=slot)
    parts = [part for each, part in series.exceptions.items() if slot <= each <= last]
    if later is None:
        parts += [part for part in series.parts if part.onward or not part.replaces]
    return document.change(parts, lambda part: with_answer(part, addresses, answer))


def _few(series: Series, **bounds: int) -> list[int] | None:
    slots = [slot for slot, _ in islice(series.slots(**bounds), MOST_SEPARATE_ANSWERS + 1)]
    return slots if len(slots) <= MOST_SEPARATE_ANSWERS else None


def _update_single(document: Document, change: Update) -> Document:
    part = document.series.main
    if start := change.start or (part.start if change.length else None):
        placed = document.placed(part.component, start, change.length or part.length)
        document = document.swap({part.component: [placed]})
    if change.rule:
        document = set_rule(document, change.rule)
    elif change.rule == "":
        document = document.change(document.series.parts, lambda p: p.component.without("RRULE"))
    return _organized(document.change(document.series.parts, change.fields.apply), change)


def _update_occurrence(document: Document, slot: int, change: Update) -> Document:
    if change.rule is not None:
        raise InvalidInput("One occurrence has no recurrence. Use the scope following or series.")
    detached = occurrences.detach(document, [slot])
    part = detached.series.exceptions[slot]
    component = change.fields.apply(part)
    if (change.start or change.length) and (start := change.start or part.start):
        component = detached.placed(component, start, change.length or part.length)
    if bytes(component) == bytes(part.component):
        return document
    return _organized(detached.swap({part.component: [component]}), change)


def _update_series(document: Document, slot: int, change: Update) -> tuple[Document, int | None]:
    named = _named(document.series, slot)
    if change.rule == "":
        return _update_single(occurrences.single(document, named), change), None
    if change.start or change.length:
        document, slot = move_series(
            document, named, change.start, change.length, new_rule=bool(change.rule)
        )
    if change.rule:
        document = set_rule(document, change.rule)
    return _organized(document.change(document.series.parts, change.fields.apply), change), slot


def _named(series: Series, slot: int) -> Occurrence:
    """A series' own id names its first slot, even if that occurrence is cancelled."""
    found = series.at(slot) or series.own(series.main)
    assert found
    return found


def _organized(document: Document, change: Update) -> Document:
    """All parts of an entry have the same organizer (RFC 6638 3.2.4.2)."""
    if not change.fields.invites:
        return document
    return document.change(document.series.parts, lambda p: with_organizer(p, change.organizer))
