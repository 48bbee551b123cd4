"""Loads given messages into the mirror: their headers and, if wanted, the parts that are text."""

import asyncio
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from davenport import TooLarge
from davenport_mail import mime
from davenport_mail.ids import Place
from davenport_mail.imap import items
from davenport_mail.imap.items import Fetched
from davenport_mail.imap.reader import Reader
from davenport_mail.mirror import messages
from davenport_mail.mirror.messages import Loaded, Unindexed
from davenport_mail.sync.fetching import fetch

if TYPE_CHECKING:
    from davenport import Mirror

GMAIL = "X-GM-EXT-1"
TEXT_BYTES_AT_ONCE = 4 << 20

_DESCRIPTION = (
    items.FLAGS,
    items.INTERNALDATE,
    items.SIZE,
    items.STRUCTURE,
    items.header_fields(mime.HEADER_FIELDS),
)
_WHOLE = items.section("", mime.MAX_RAW_BYTES)


@dataclass
class Loader:
    server: Reader
    mirror: Mirror
    downloaded: int = 0
    """Bytes of text, so far."""

    async def load(self, places: Sequence[Place], *, texts: bool) -> int:
        """How many of them the server did not hand over."""
        refused = 0
        if pending := await self.mirror.read(partial(messages.pending, places=places)):
            refused += len(pending) - await self._load_headers(pending)
        if texts:
            unindexed = await self.mirror.read(partial(messages.unindexed, places=places))
            for portion in _portions(await self._without_copies(unindexed)):
                refused += len(portion) - await self._load_texts(portion)
        return refused

    async def _load_headers(self, places: Sequence[Place]) -> int:
        wanted = _DESCRIPTION + (items.GMAIL_ID,) * (GMAIL in self.server.capabilities)
        try:
            fetched = await fetch(self.server, dict.fromkeys(places, wanted), bulk=True)
        except (
            TooLarge
        ):  # Senders decide how large headers are. Those at fault cost only themselves.
            halves = (places[::2], places[1::2]) if len(places) > 1 else ()
            return sum([await self._load_headers(half) for half in halves])
        fetched = {place: found for place, found in fetched.items() if found.header is not None}
        loaded = await asyncio.to_thread(_describe_all, fetched)
        for place in fetched.keys() - {message.place for message in loaded}:
            if whole := await self._whole(place):
                loaded.append(_describe(place, fetched[place], whole.layout))
        loaded.sort(key=lambda message: message.place.uid)
        await self.mirror.write(partial(messages.store_headers, messages=loaded))
        return len(loaded)

    async def _whole(self, place: Place) -> mime.Message | None:
        """For a message whose structure the server describes badly."""
        found = (await fetch(self.server, {place: [_WHOLE]})).get(place)
        if not found or (raw := found.sections.get("")) is None:
            return None
        self.downloaded += len(raw)
        return await asyncio.to_thread(mime.parse_message, raw)

    async def _without_copies(self, unindexed: list[Unindexed]) -> list[Unindexed]:
        if GMAIL not in self.server.capabilities or not unindexed:
            return unindexed
        rows = [message.row for message in unindexed]
        if copies := await self.mirror.read(partial(messages.texts_of_copies, rows=rows)):
            await self.mirror.write(partial(messages.store_texts, texts=copies.items()))
        return [message for message in unindexed if message.row not in copies]

    async def _load_texts(self, portion: Sequence[Unindexed]) -> int:
        wanted = {
            message.place: [items.section(part.number, mime.MAX_TEXT_BYTES) for part in parts]
            for message in portion
            if not message.layout.raw and (parts := message.layout.texts)
        }
        fetched = await fetch(self.server, wanted, bulk=True)
        sections: dict[Place, Mapping[str, bytes]] = {p: f.sections for p, f in fetched.items()}
        self.downloaded += sum(len(data) for parts in sections.values() for data in parts.values())
        for message in portion:
            if message.layout.raw and (whole := await self._whole(message.place)):
                parts = message.layout.texts
                sections[message.place] = {p.number: whole.sections[p.number] for p in parts}
        texts = await asyncio.to_thread(list, _texts(portion, sections))
        await self.mirror.write(partial(messages.store_texts, texts=texts))
        return len(texts)


def _describe_all(fetched: Mapping[Place, Fetched]) -> list[Loaded]:
    loaded = []
    for place, found in fetched.items():
        with suppress(mime.MalformedStructure):
            loaded.append(_describe(place, found, mime.parse_structure(found.structure)))
    return loaded


def _describe(place: Place, found: Fetched, layout: mime.Layout) -> Loaded:
    header = found.header or b""
    headers = mime.parse_headers(header)
    identity = found.gmail_id % 2**63 or zlib.crc32(header, found.size)
    return Loaded(place, headers.date or found.received, identity, found.flags, headers, layout)


def _portions(unindexed: Sequence[Unindexed]) -> Iterator[list[Unindexed]]:
    portion: list[Unindexed] = []
    size = 0
    for message in unindexed:
        portion.append(message)
        size += sum(min(part.size, mime.MAX_TEXT_BYTES) for part in message.layout.texts)
        if size >= TEXT_BYTES_AT_ONCE:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion


def _texts(
    portion: Sequence[Unindexed], sections: Mapping[Place, Mapping[str, bytes]]
) -> Iterator[tuple[int, str]]:
    for message in portion:
        parts = sections.get(message.place, {})
        # A body that the server left out is not an empty body.
        if all(part.number in parts or not part.size for part in message.layout.texts):
            yield message.row, mime.body_text(message.layout, parts).text
