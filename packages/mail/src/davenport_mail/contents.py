"""Fetch messages from the server: their headers, their flags and just the parts that are wanted.

Content never comes from the mirror, which only lends the layout and so saves a round trip.
"""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from operator import attrgetter

from davenport import TooLarge, Unreachable
from davenport_mail.ids import Place, gone
from davenport_mail.imap import items
from davenport_mail.mailbox import Mailbox
from davenport_mail.mime import (
    MAX_RAW_BYTES,
    MAX_TEXT_BYTES,
    Headers,
    Layout,
    MalformedStructure,
    Part,
    parse_message,
    parse_structure,
)
from davenport_mail.mime.charsets import few_guesses
from davenport_mail.mime.fields import MAX_HEADER_BYTES, Fields, parse_fields
from davenport_mail.mime.headers import headers_of
from davenport_mail.mime.parts import ENDING_BYTES
from davenport_mail.mime.raw import describe

_UNDESCRIBED = Layout(raw=True)
_MOST_MEASURED = 20


@dataclass(frozen=True)
class Content:
    place: Place
    flags: frozenset[str]
    date: datetime
    fields: Fields = field(repr=False)
    headers: Headers = field(repr=False)
    layout: Layout = field(repr=False)
    sections: Mapping[str, bytes] = field(repr=False)


@dataclass(frozen=True)
class WantedParts:
    parts: Callable[[Layout], Sequence[Part]]
    limit: int
    """Bytes of each."""
    endings: bool = False
    """The last bytes of the attachments too, which tell their exact sizes."""


TEXT = WantedParts(attrgetter("texts"), MAX_TEXT_BYTES)
FOR_READING = replace(TEXT, endings=True)


async def fetch_content(mail: Mailbox, place: Place, wanted: WantedParts = TEXT) -> Content:
    if found := await fetch_contents(mail, [place], wanted):
        return found[0]
    raise gone()


async def fetch_raw(mail: Mailbox, place: Place) -> tuple[bytes, frozenset[str]]:
    """The whole message as it is stored, and its flags."""
    for layout in (await mail.layouts([place])).values():
        _check_raw_size(sum(part.size for part in layout.attachments))
    found = (await mail.fetch({place: _items(_UNDESCRIBED, TEXT)})).get(place)
    if not found:
        raise gone()
    _check_raw_size(len(raw := _raw(place, found)))
    return raw, found.flags


def _check_raw_size(size: int) -> None:
    if size >= MAX_RAW_BYTES:
        raise TooLarge(f"That message is over {MAX_RAW_BYTES >> 20} MB. Use a mail program.")


async def fetch_contents(
    mail: Mailbox, places: Sequence[Place], wanted: WantedParts = TEXT
) -> list[Content]:
    """In the order given, without those that are gone."""
    layouts = await _layouts(mail, places)

    async def fetch(places: Iterable[Place]) -> Mapping[Place, items.Fetched]:
        return await mail.fetch({place: _items(layouts[place], wanted) for place in places})

    fetched = dict(await fetch(layouts))
    if lacking := [p for p, found in fetched.items() if not _is_whole(found, layouts[p], wanted)]:
        layouts |= dict.fromkeys(lacking, _UNDESCRIBED)
        fetched = {p: found for p, found in fetched.items() if p not in lacking}
        fetched |= await fetch(lacking)
    return await asyncio.to_thread(
        lambda: [_content(p, fetched[p], layouts[p]) for p in places if p in fetched]
    )


async def _layouts(mail: Mailbox, places: Sequence[Place]) -> dict[Place, Layout]:
    layouts = dict(await mail.layouts(places))
    if unknown := {place: [items.STRUCTURE] for place in places if place not in layouts}:
        for place, found in (await mail.fetch(unknown)).items():
            try:
                layouts[place] = parse_structure(found.structure)
            except MalformedStructure:
                layouts[place] = _UNDESCRIBED
    return layouts


def _items(layout: Layout, wanted: WantedParts) -> list[items.Item]:
    if layout.raw:
        return [items.FLAGS, items.INTERNALDATE, items.section("", MAX_RAW_BYTES)]
    return [
        *(items.FLAGS, items.INTERNALDATE, items.HEADER),
        *(items.section(part.number, wanted.limit) for part in wanted.parts(layout)),
        *(items.section(f"{part.number}.MIME", MAX_HEADER_BYTES) for part in _misnamed(layout)),
        *(_ending(part) for part in _measured(layout) if wanted.endings),
    ]


def _measured(layout: Layout) -> list[Part]:
    files = (p for p in layout.attachments if not p.embedded and p not in layout.texts)
    return [part for part in files if part.encoding == "base64" and part.size][:_MOST_MEASURED]


def _ending(part: Part) -> items.Item:
    return items.section(part.number, ENDING_BYTES, start=max(0, part.size - ENDING_BYTES))


def _misnamed(layout: Layout) -> list[Part]:
    """Servers cut or drop a file name that its sender did not quote. The part's header has it."""
    if len(layout.texts) + len(layout.attachments) == 1:
        return []  # Only the parts of a multipart have a header of their own.
    return [p for p in layout.attachments if p.disposition and not p.embedded and "." not in p.name]


def _is_whole(found: items.Fetched, layout: Layout, wanted: WantedParts) -> bool:
    if layout.raw:
        return True
    sections = found.sections
    missing = any(part.size and part.number not in sections for part in wanted.parts(layout))
    return found.header is not None and not missing


@few_guesses()
def _content(place: Place, found: items.Fetched, layout: Layout) -> Content:
    sections: Mapping[str, bytes] = found.sections
    if not layout.raw:
        fields = parse_fields(found.header or b"")
        layout = replace(layout, attachments=tuple(_named(p, sections) for p in layout.attachments))
    else:
        message = parse_message(_raw(place, found))
        fields, layout, sections = message.fields, message.layout, message.sections
    headers = headers_of(fields)
    date = headers.date or found.received
    return Content(place, found.flags, date, fields, headers, layout, sections)


def _raw(place: Place, found: items.Fetched) -> bytes:
    if not (raw := found.sections.get("")):
        raise Unreachable(f"The mail server gave no content for {place.id}. Try again later.")
    return raw


def _named(part: Part, sections: Mapping[str, bytes]) -> Part:
    if not (header := sections.get(f"{part.number}.MIME")):
        return part
    return replace(part, name=describe(parse_fields(header), part.number, 0).name or part.name)
