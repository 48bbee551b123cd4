"""Fetching items: many at once for the mirror, or one exactly as it is stored."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import batched
from urllib.parse import unquote, urlsplit

from davenport import TooLarge, Unreachable
from davenport_dav import names, queries
from davenport_dav.client import Answer, Client, Refused
from davenport_dav.hrefs import is_strong, last_segment, version_of
from davenport_dav.listing import href_in
from davenport_dav.queries import Window
from davenport_dav.service import CARDDAV, Service

BATCH = 250

_VCARD_4 = "text/vcard; version=4.0, text/vcard; q=0.5, */*; q=0.1"
_VERSION_4 = re.compile(rb"^VERSION:4", re.MULTILINE | re.IGNORECASE)
# Cyrus, turning a vCard 4 into a 3, cuts a `data:` URI short at its semicolon.
_CUT_URI = re.compile(rb":data:[\w/+.-]*\r?\n(?![ \t])")
# Floating and all-day times are in a zone that the server can only guess.
_ZONE_MARGIN = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Copy:
    """What the server gave for an href. With no `data` it is gone, or else `withheld`."""

    href: str
    etag: str = ""
    data: bytes | None = None
    withheld: bool = False


class Downloader:
    def __init__(self, client: Client, service: Service) -> None:
        self._client = client
        self._service = service
        self._converts = False

    async def many(self, url: str, hrefs: Sequence[str], version: str = "") -> list[Copy]:
        """A copy for each href. An item that breaks the report costs only itself."""
        path = urlsplit(url).path
        body = queries.multiget(self._service, (path + href for href in hrefs), version)
        try:
            answer = await self._client.report(url, body, depth=1, bulk=True)
        except Refused, TooLarge:
            if len(hrefs) > 4:
                halves = hrefs[: len(hrefs) // 2], hrefs[len(hrefs) // 2 :]
                return [copy for half in halves for copy in await self.many(url, half, version)]
            given = {}
        else:
            given = await asyncio.to_thread(self._copies, url, answer)
        copies = []
        for href in hrefs:
            copy = given.get(unquote(href))
            copies.append(
                Copy(href, copy.etag, copy.data) if copy else await self._alone(url, href, version)
            )
        return copies

    async def many_whole(self, url: str, hrefs: Sequence[str]) -> list[Copy]:
        """Like `many`, for any number of items, and each in the version that it is stored in."""
        if self._service is not CARDDAV:
            return await self._in_batches(url, hrefs)
        newer = await self._in_batches(url, hrefs, "4.0")
        older = await self._in_batches(url, [each.href for each in newer if _is_vcard_4(each)])
        converted = {each.href: each for each in older if not _is_vcard_4(each)}
        stored = await self._stored_as_4(url, depth=1) if converted else None
        return [
            each
            if stored is None or unquote(each.href) in stored
            else converted.get(each.href, each)
            for each in newer
        ]

    async def during(self, url: str, window: Window) -> list[Copy]:
        """The items that may touch a window."""
        wider = Window(window.start - _ZONE_MARGIN, window.end + _ZONE_MARGIN)
        body = queries.calendar_query("VEVENT", names.ETAG, self._service.data, window=wider)
        answer = await self._client.report(url, body, depth=1)
        if answer.truncated:
            raise Refused(507)
        given = await asyncio.to_thread(self._copies, url, answer)
        hrefs = filter(None, (href_in(url, each) for each in answer.resources))
        return [given.get(unquote(href)) or await self._alone(url, href) for href in hrefs]

    async def one(self, url: str, href: str, *, unless: str = "") -> Copy | None:
        """A copy to read, or None if the item still has the ETag `unless`."""
        copy = await self._get(url, href, {"If-None-Match": unless} if unless else {})
        if copy and copy.data and self._is_cut(copy.data):
            return await self._plain(url, href, {"Accept": _VCARD_4})
        return copy

    async def whole(self, url: str, href: str) -> Copy:
        """The item as it is stored, with an ETag that is fit for If-Match."""
        copy = await self._as_stored(url, href)
        if copy.data is None or is_strong(copy.etag):
            return copy
        # The header is missing or was altered on the way, so the property has to be asked for.
        etag = await self.etag(url + href)
        if copy.etag and version_of(copy.etag) == version_of(etag):
            return Copy(href, etag, copy.data)
        # The body must be no older than the ETag, or a write could undo a change between the two.
        return Copy(href, etag, (await self._as_stored(url, href)).data)

    async def etag(self, url: str) -> str:
        answer = await self._client.propfind(url, [names.ETAG])
        return answer.resources[0].text(names.ETAG) if answer.resources else ""

    async def _as_stored(self, url: str, href: str) -> Copy:
        """Cyrus and Nextcloud convert a card to the version asked for, and neither says so."""
        if self._service is not CARDDAV:
            return await self._plain(url, href, {})
        if self._converts:
            newer, older, is_newer = await asyncio.gather(
                self._plain(url, href, {"Accept": _VCARD_4}),
                self._plain(url, href, {}),
                self._is_stored_as_4(url + href),
            )
            return newer if is_newer else older
        newer = await self._plain(url, href, {"Accept": _VCARD_4})
        if not _is_vcard_4(newer):
            return newer
        older, is_newer = await asyncio.gather(
            self._plain(url, href, {}), self._is_stored_as_4(url + href)
        )
        self._converts = bool(older.data) and not _is_vcard_4(older)
        return newer if is_newer else older

    async def _is_stored_as_4(self, url: str) -> bool:
        stored = await self._stored_as_4(url, depth=0)
        return stored is None or bool(stored)  # If in doubt, 4 is the version that loses nothing.

    async def _stored_as_4(self, url: str, *, depth: int) -> set[str] | None:
        """The names of such cards, if the server will tell. A filter sees what is stored."""
        try:
            answer = await self._client.report(url, queries.cards_of_version("4.0"), depth=depth)
        except Refused:
            return None
        return {last_segment(each.href) for each in answer.resources}

    async def _in_batches(self, url: str, hrefs: Sequence[str], version: str = "") -> list[Copy]:
        batches = batched(hrefs, BATCH, strict=False)
        return [copy for batch in batches for copy in await self.many(url, batch, version)]

    async def _alone(self, url: str, href: str, version: str = "") -> Copy:
        try:
            if version:
                return await self._plain(url, href, {"Accept": _VCARD_4})
            return await self.one(url, href) or Copy(href, withheld=True)
        except Refused, TooLarge:
            return Copy(href, withheld=True)

    async def _plain(self, url: str, href: str, headers: dict[str, str]) -> Copy:
        if copy := await self._get(url, href, headers):
            return copy
        raise Unreachable("The server answered a plain request with 'not modified'.")

    async def _get(self, url: str, href: str, headers: dict[str, str]) -> Copy | None:
        response = await self._client.request("GET", url + href, headers=headers)
        if response.status == 304:
            return None
        if response.status in (404, 410):
            return Copy(href)
        if response.status != 200:
            raise Refused(response.status)
        return Copy(href, response.headers.get("etag", ""), response.content)

    def _copies(self, url: str, answer: Answer) -> dict[str, Copy]:
        copies = {}
        for each in answer.resources:
            href, data = href_in(url, each), each.data(self._service.data)
            if href and data and not self._is_cut(data):
                copies[unquote(href)] = Copy(href, each.text(names.ETAG), data)
        return copies

    def _is_cut(self, data: bytes) -> bool:
        return self._service is CARDDAV and bool(_CUT_URI.search(data))


def _is_vcard_4(copy: Copy) -> bool:
    return bool(copy.data and _VERSION_4.search(copy.data))
