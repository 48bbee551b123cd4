"""One entry in full."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime

from davenport import Own, TooLarge, excerpt, html_to_text
from davenport_calendar.entries import Fetched
from davenport_calendar.ical import alarms, people, todos
from davenport_calendar.ical.expansion import Exhausted
from davenport_calendar.ical.series import Occurrence, Series
from davenport_calendar.ical.times import local, stamp, wall, zone_of
from davenport_calendar.mirror.labels import short, unusual_status
from davenport_calendar.results import Details, Got, Person
from davenport_dav.components import Component
from davenport_dav.lines import Line

MOST_ATTENDEES = 100
MOST_OF_A_LIST = 30

# DESCRIPTION is plain text by the standard, but Google and booking sites put HTML there.
_MARKUP = re.compile(r"</(?:a|b|i|u|p|div|span|li|td|font|html)>|<br ?/?>", re.IGNORECASE)


def describe(
    fetched: Fetched, now: datetime, addresses: Sequence[str], *, offset: int, parent: str
) -> Got:
    series, found = fetched.series, fetched.occurrence
    assert now.tzinfo
    if series.kind == "task" and (shown := todos.shown_instance(series, now)):
        found = shown.occurrence
    part = found.part if found else series.main
    component, guests = part.component, people.attendees(part.component)
    host = people.organizer(component)
    text, hid_text = description_of(component)
    page = excerpt(text, offset)
    start, end = (local(each, now.tzinfo) if each else None for each in _times(series, found))
    details = Details(
        id=str(fetched.ref),
        summary=excerpt(part.summary or series.main.summary, size=1000).text,
        calendar=fetched.item.collection.name,
        timezone=getattr(zone_of(series.start or part.start), "key", ""),
        location=excerpt(part.location, size=1000).text,
        recurring=series.recurring,
        recurrence=series.rules[0].text if series.rules else "",
        status=unusual_status(part),
        organizer=replace(_person(host, addresses), answer="") if host else None,
        attendees=[_person(each, addresses) for each in guests[:MOST_ATTENDEES]],
        more_attendees=len(guests[MOST_ATTENDEES:]) or None,
        alarms=alarms.minutes_before(part)[:MOST_OF_A_LIST],
        categories=_few([item for line in component.lines("CATEGORIES") for item in line.items]),
        url=excerpt(component.text("URL") or component.text("CONFERENCE"), size=2000).text,
        attachments=_few([_attachment(line) for line in component.lines("ATTACH")]),
        description=page.text,
        hidden_text_removed=hid_text,
        next_offset=page.next_offset,
        read_only=fetched.item.collection.read_only,
    )
    warnings = [Own(f"This entry {problem.text}.") for problem in series.problems]
    if series.kind == "note":
        return Got(note=replace(details, date_=start), warnings=warnings)
    if series.kind == "task":
        done, priority = todos.is_done(part), part.number("PRIORITY") or None
        task = replace(details, start=start, due=end, done=done, priority=priority, parent=parent)
        return Got(task=task, warnings=warnings)
    upcoming = _next(series, now) if series.recurring and fetched.ref.slot is None else None
    next_ = local(upcoming.start, now.tzinfo) if upcoming else None
    event = replace(details, start=start, end=end, next=next_, free=part.transparent)
    return Got(event=event, warnings=warnings)


def _times(series: Series, found: Occurrence | None) -> tuple[date | None, date | None]:
    if not found:
        return None, None
    if series.kind != "task":
        return found.start, found.end
    return found.start if found.part.component.line("DTSTART") else None, todos.due_of(found)


def _next(series: Series, now: datetime) -> Occurrence | None:
    with suppress(Exhausted):
        return next(series.occurrences(stamp(now if zone_of(series.start) else wall(now))), None)
    return None


def description_of(component: Component) -> tuple[str, bool]:
    """The text, and whether some of it was hidden from a person's view."""
    text = "\n\n".join(line.text for line in component.lines("DESCRIPTION")).strip()
    html = text.replace("\n", "<br>") if _MARKUP.search(text) else ""
    if html := html or ("" if text else component.text("X-ALT-DESC")):
        try:
            visible = html_to_text(html, links=True)
        except TooLarge as error:  # The markup itself would show what it hides.
            return str(error), True
        return visible.text, visible.hid_text
    return text, False


def _person(who: people.Participant, addresses: Sequence[str]) -> Person:
    me = who.address in addresses
    return Person(short(who.address), short(who.name), short(who.answer), who.optional, me)


def _attachment(line: Line) -> str:
    name = line.param("FILENAME") or line.param("X-APPLE-FILENAME") or line.param("X-FILENAME")
    inline = line.is_base64 or line.value[:5].lower() == "data:"
    return name or (line.param("FMTTYPE") or "file" if inline else line.text)


def _few(texts: Sequence[str]) -> list[str]:
    return [short(text) for text in texts[:MOST_OF_A_LIST]]
