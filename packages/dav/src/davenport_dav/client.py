"""The requests that read from a DAV server. Nothing here can change it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from davenport import AuthFailed, TooLarge, Unreachable
from davenport_dav import multistatus, queries
from davenport_dav.hrefs import path_of
from davenport_dav.multistatus import NotMultistatus, Resource

if TYPE_CHECKING:
    from davenport import Http, Response

XML = {"Content-Type": "application/xml; charset=utf-8"}
MAX_TAGS = 5_000_000
"""In one answer. Parsed, each takes over 100 bytes, however few it was sent in."""
# A thread costs more than parsing this much.
_INLINE_BYTES = 64_000
_SECONDS = 20.0
# Radicale's first listing of a large collection is silent for longer than a call may last.
_BULK_SECONDS = 120.0


class Refused(Unreachable):
    """The server is there, but would not give what was asked. Another way may work."""

    def __init__(self, status: int) -> None:
        what = f"HTTP {status}" if status >= 300 else "something that is not WebDAV"
        super().__init__(f"The server answered with {what}. Check its address, or try again later.")
        self.status = status


@dataclass(frozen=True, slots=True)
class Answer:
    """A multistatus, and the URL that finally gave it."""

    url: str
    resources: list[Resource]
    sync_token: str
    date: str

    @property
    def truncated(self) -> bool:
        return any(each.status == 507 for each in self.resources)

    def url_of(self, resource: Resource) -> str:
        return urljoin(self.url, resource.href)

    def urls(self, name: str) -> list[str]:
        """The hrefs in a property of the first resource."""
        return [urljoin(self.url, href) for href in self.resources[0].hrefs(name)]

    def is_about(self, url: str) -> bool:
        return path_of(url) == path_of(self.url)


class Client:
    def __init__(self, http: Http, on_refused_login: Callable[[], Awaitable[None]]) -> None:
        self._read = http.read
        self._on_refused_login = on_refused_login

    async def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str],
        content: bytes = b"",
        seconds: float = _SECONDS,
    ) -> Response:
        """Any request that changes nothing, such as a free-busy POST, whatever its status."""
        try:
            return await self._read(method, url, headers=headers, content=content, seconds=seconds)
        except AuthFailed:
            await self._on_refused_login()
            raise

    async def propfind(
        self, url: str, properties: Iterable[str], *, depth: int = 0, bulk: bool = False
    ) -> Answer:
        return await self._ask("PROPFIND", url, queries.propfind(*properties), depth, bulk)

    async def report(self, url: str, body: bytes, *, depth: int, bulk: bool = False) -> Answer:
        return await self._ask("REPORT", url, body, depth, bulk)

    async def _ask(self, method: str, url: str, body: bytes, depth: int, bulk: bool) -> Answer:
        headers, seconds = XML | {"Depth": str(depth)}, _BULK_SECONDS if bulk else _SECONDS
        response = await self.request(method, url, headers=headers, content=body, seconds=seconds)
        if response.status not in (200, 207):
            raise Refused(response.status)
        try:
            if len(response.content) < _INLINE_BYTES:
                parsed = multistatus.parse(response.content)
            else:
                parsed = await asyncio.to_thread(_parse_large, response.content)
        except NotMultistatus:
            raise Refused(response.status) from None
        date = response.headers.get("date", "")
        return Answer(response.url, parsed.resources, parsed.sync_token, date)


def _parse_large(body: bytes) -> multistatus.Multistatus:
    if body.count(b"<") > MAX_TAGS:
        raise TooLarge(f"The server's answer has more than {MAX_TAGS:,} XML tags.")
    return multistatus.parse(body)
