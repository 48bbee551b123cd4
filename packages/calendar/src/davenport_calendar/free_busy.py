"""Other people's busy time, from the server's scheduling outbox (RFC 6638 5). It mails nobody."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from lxml import etree

from davenport import Unreachable
from davenport_calendar.edit.document import new_file, new_uid
from davenport_calendar.edit.fields import mailto
from davenport_calendar.ical.people import address_of
from davenport_calendar.ical.times import Length, read_time, stamp, write_time
from davenport_calendar.spans import Interval, Span
from davenport_dav import multistatus, names
from davenport_dav.components import Component, parse
from davenport_dav.lines import Line
from davenport_dav.store import Store

_SECONDS = 10.0


async def ask(store: Store, attendees: Sequence[str], span: Span) -> dict[str, list[Interval]]:
    """By address. Those whose time the server does not know are left out."""
    principal = await store.principal()
    if not (attendees and principal.outbox and principal.addresses):
        return {}
    body, headers = (
        _request(principal.addresses[0], attendees, span),
        {"Content-Type": "text/calendar"},
    )
    with suppress(Unreachable, ValueError):
        response = await store.client.request(
            "POST", principal.outbox, headers=headers, content=body, seconds=_SECONDS
        )
        if response.status == 200:
            return dict(_answers(multistatus.tree(response.content)))
    return {}


def _request(organizer: str, attendees: Sequence[str], span: Span) -> bytes:
    times = {"DTSTAMP": datetime.now(UTC), "DTSTART": span.start, "DTEND": span.end}
    question = Component.new(
        "VFREEBUSY",
        Line.new("UID", new_uid()),
        *(Line.new(name, write_time(value.astimezone(UTC))) for name, value in times.items()),
        Line.new("ORGANIZER", mailto(organizer)),
        *(Line.new("ATTENDEE", mailto(each)) for each in attendees),
    )
    (calendar,) = new_file(question).components()
    return bytes(calendar.add(Line.new("METHOD", "REQUEST")))


def _answers(root: etree._Element) -> Iterator[tuple[str, list[Interval]]]:
    for response in root.iterchildren(names.CAL + "response"):
        recipient = response.find(names.CAL + "recipient")
        status = (response.findtext(names.CAL + "request-status") or "").strip()
        data = (response.findtext(names.CAL + "calendar-data") or "").encode()
        replies = list(parse(data).walk("VFREEBUSY"))
        if recipient is not None and status.startswith("2.") and replies:
            address = "".join("".join(map(str, recipient.itertext())).split())
            lines = (line for reply in replies for line in reply.lines("FREEBUSY"))
            busy = (line for line in lines if (line.param("FBTYPE") or "").upper() != "FREE")
            periods = [_period(item) for line in busy for item in line.items]
            yield address_of(Line.new("ATTENDEE", address)), periods


def _period(text: str) -> Interval:
    first, _, last = text.partition("/")
    start = read_time(first)
    return stamp(start), stamp(Length.read(last).after(start) if "P" in last else read_time(last))
