"""A stranger's file as an event that is safe to store.

It is rebuilt from a list of harmless properties. Of its people only the organizer and the person
stay, unanswered, so that storing it makes no server mail anyone.
"""

from collections.abc import Sequence
from datetime import UTC, datetime

from davenport import Forbidden, InvalidInput, TooLarge, digest
from davenport_calendar.edit.document import RECURRENCE, Document, new_file
from davenport_calendar.edit.fields import Guest, attendee_line, mailto
from davenport_calendar.edit.finishing import with_zones
from davenport_calendar.ical import people
from davenport_calendar.ical.parts import Part
from davenport_calendar.ical.series import Series, read_series
from davenport_calendar.ical.times import Length, write_time
from davenport_calendar.ical.zones import named_zone
from davenport_dav.components import Component, parse
from davenport_dav.lines import Line

MOST_EVENTS = 20
MAX_BYTES = 2 * 2**20

_TEXTS = (
    "SUMMARY",
    "LOCATION",
    "DESCRIPTION",
    "COMMENT",
    "STATUS",
    "TRANSP",
    "CLASS",
    "X-ALT-DESC",
)
_VALUES = ("URL", "CONFERENCE", "GEO", "CATEGORIES", "RECURRENCE-ID", *RECURRENCE)
_PARAMETERS = ("TZID", "VALUE", "RANGE", "FMTTYPE", "LANGUAGE")


def importable(data: bytes, addresses: Sequence[str], now: datetime) -> list[Document]:
    if len(data) > MAX_BYTES:
        raise TooLarge(f"A file to import may have at most {MAX_BYTES >> 20} MB.")
    root = parse(data)
    methods = {each.value("METHOD").upper() for each in root.components("VCALENDAR")}
    if methods - {"", "PUBLISH", "REQUEST"}:
        raise InvalidInput(
            "That file cancels or answers an event; it is not one to add. Find the event with "
            "calendar_search."
        )
    events = [each for each in read_series(root) if each.kind == "event" and each.main.start]
    if not events:
        raise InvalidInput("That file holds no event. It should be an iCalendar (.ics) file.")
    if len(events) > MOST_EVENTS:
        raise TooLarge(f"That file holds more than {MOST_EVENTS} events. Use a calendar program.")
    return [_rebuilt(each, addresses, now) for each in events]


def _rebuilt(series: Series, addresses: Sequence[str], now: datetime) -> Document:
    hosts = [line for part in series.parts for line in part.component.lines("ORGANIZER")]
    # A server may go by either the value or the EMAIL parameter.
    claimed = {people.address_of(line) for line in hosts} | {
        (line.param("EMAIL") or "").lower() for line in hosts
    }
    if claimed & set(addresses):
        raise Forbidden(
            "The file names you as its organizer, so storing it could send invitations in your "
            "name. Use calendar_create_event."
        )
    for problem in series.problems:
        raise InvalidInput(f"The event {problem.text}. Use calendar_create_event.")
    uid = series.uid or digest(bytes(series.main.component).hex(), length=24)
    company = _company(series, people.participant(hosts[0]), addresses) if hosts else []
    stamped = [Line.of_text("UID", uid), Line.new("DTSTAMP", write_time(now.astimezone(UTC)))]
    parts = [_part(part, [*stamped, *company]) for part in series.current_parts]
    names = {line.param("TZID") or "" for part in parts for line in part.lines()}
    custom = (name for name in sorted(names) if not named_zone(name) and series.zones.find(name))
    definitions = filter(None, map(series.zones.definition, custom))
    source = Document(new_file(*map(_recoded, definitions), *parts), "VEVENT", uid)
    source = source.change(source.series.parts, lambda part: _with_end(source, part))
    return Document(with_zones(source, None, now), "VEVENT", uid)


def _company(series: Series, host: people.Participant, addresses: Sequence[str]) -> list[Line]:
    lines = [Line.new("ORGANIZER", mailto(host.address), {"CN": host.name} if host.name else {})]
    invited = [each.address for part in series.parts for each in people.attendees(part.component)]
    # An invitation to a mailing list does not name the person.
    mine = [each for each in invited if each in addresses] or [
        each for each in addresses if "@" in each
    ]
    return [*lines, attendee_line(Guest(mine[0]))] if invited and mine else lines


def _part(part: Part, added: Sequence[Line]) -> Component:
    component = part.component
    kept = component.lines("DTSTART", "DTEND", "DURATION", *_VALUES)
    texts = (Line.of_text(line.name, line.text, _params(line)) for line in component.lines(*_TEXTS))
    values = (Line.new(line.name, " ".join(line.value.split()), _params(line)) for line in kept)
    return Component.new(
        "VEVENT", *added, Line.new("SEQUENCE", str(part.sequence)), *values, *texts
    )


def _with_end(document: Document, part: Part) -> Component:
    """iCloud insists on an end, and Cyrus on one that is after the start."""
    length = part.length if part.length.total else Length(seconds=60)
    return document.placed(part.component, part.start, length) if part.start else part.component


def _params(line: Line) -> dict[str, str]:
    return {name: value for name in _PARAMETERS if (value := line.param(name))}


def _recoded(component: Component) -> Component:
    """As UTF-8 with CRLF, whatever the file was."""
    lines = (Line.new(line.name, " ".join(line.value.split())) for line in component.lines())
    observances = map(_recoded, component.components("STANDARD", "DAYLIGHT"))
    return Component.new(component.name, *lines, *observances)
