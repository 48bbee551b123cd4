"""Which collections an account has right now, and their marks, in one round trip."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from davenport import Account, Conflict, Forbidden, SharedCheck
from davenport_dav import marks, mirror, sites
from davenport_dav.client import Answer, Client, Refused
from davenport_dav.collections import Collection, properties_of, read_collection
from davenport_dav.discovery import Principal, discover
from davenport_dav.hrefs import as_collection, last_segment, path_of
from davenport_dav.ids import collection_id
from davenport_dav.marks import Mark
from davenport_dav.service import Service
from davenport_dav.settings import DavSettings
from davenport_dav.sites import Site

if TYPE_CHECKING:
    from davenport import Mirror

# Up to this many collections are asked for their marks one by one, beside the listing.
_FEW = 4
_REDISCOVER_SECONDS = 24 * 3600


@dataclass(frozen=True, slots=True)
class Survey:
    site: Site
    marks: dict[str, Mark]


class Directory:
    def __init__(
        self, account: Account[DavSettings], service: Service, client: Client, database: Mirror
    ) -> None:
        self._account = account
        self._url = account.settings.url
        self._service = service
        self._client = client
        self._database = database
        self._checks: dict[tuple[str, tuple[str, ...], int], SharedCheck[Answer]] = {}
        self._discover = SharedCheck(partial(discover, client, service, self._url))
        self._signed_in = False
        self._renewed = 0.0
        account.on_close(self._discover.close)

    async def survey(self, known: Site | None, needed: Sequence[Collection] | None) -> Survey:
        """List the collections, with marks for at least the `needed`: with None, for all."""
        if known:
            try:
                survey = await self._survey(known.principal, known, needed)
            except Refused as refusal:
                if refusal.status not in (403, 404, 410):
                    raise
            else:
                self._renew(survey.site)
                return survey
        # The first time, or the account has moved.
        return await self.rediscover(known, None)

    async def rediscover(self, known: Site | None, needed: Sequence[Collection] | None) -> Survey:
        try:
            return await self._survey(await self._discover(), known, needed)
        except Refused as refusal:
            if refusal.status == 403:
                noun = self._service.collection_noun
                raise Forbidden(f"The server refuses to list this account's {noun}s.") from None
            raise

    def _renew(self, site: Site) -> None:
        """Addresses and the default calendar change too, but no call should wait for that."""
        if site.checked - max(site.principal.discovered, self._renewed) > _REDISCOVER_SECONDS:
            self._renewed = site.checked
            self._account.spawn(self.rediscover(site, ()))

    async def _survey(
        self, principal: Principal, known: Site | None, needed: Sequence[Collection] | None
    ) -> Survey:
        began = time.monotonic()
        tags = marks.TIME if principal.radicale else marks.TAGS
        singly = self._singly(principal, known, needed)
        listed = properties_of(self._service) + (tags if singly is None else ())
        depth = 0 if principal.direct else 1
        homes, probes = await asyncio.gather(
            asyncio.gather(*(self._propfind(home, listed, depth) for home in principal.homes)),
            asyncio.gather(*(self._probe(each, tags) for each in singly or ())),
        )
        self._signed_in = True
        elapsed = time.monotonic() - began
        found = {
            collection_id(self._account.key, answer.url_of(each)): marks.read_mark(
                each, answer.date, elapsed
            )
            for answer in (homes if singly is None else filter(None, probes))
            for each in answer.resources
        }
        site = Site(principal, self._collections(principal, homes), time.time())
        await self._remember(site, known)
        return Survey(site, found)

    def _singly(
        self, principal: Principal, known: Site | None, needed: Sequence[Collection] | None
    ) -> Sequence[Collection] | None:
        """The collections to probe one by one, or None to have the listing carry all marks.

        Radicale keeps calendars and address books in one home, and works for each mark. But a
        process sends its first request alone, so that a wrong password is tried only once.
        """
        if needed is None or not known or principal.direct:
            return None
        spares_work = principal.radicale or len(needed) < len(known.collections)
        return (
            needed
            if not needed or (self._signed_in and spares_work and len(needed) <= _FEW)
            else None
        )

    async def _probe(self, collection: Collection, tags: tuple[str, ...]) -> Answer | None:
        try:
            return await self._propfind(collection.url, tags, 0)
        except Refused:
            return None  # The listing beside it says whether the collection still exists.

    async def _propfind(self, url: str, properties: tuple[str, ...], depth: int) -> Answer:
        if not (check := self._checks.get((url, properties, depth))):
            check = SharedCheck(partial(self._client.propfind, url, properties, depth=depth))
            self._checks[url, properties, depth] = check
            self._account.on_close(check.close)
        return await check()

    def _collections(self, principal: Principal, homes: Sequence[Answer]) -> tuple[Collection, ...]:
        found: dict[str, Collection] = {}
        for each in (each for answer in homes for each in self._in_home(principal, answer)):
            if found.setdefault(each.id, each).path != each.path:
                raise Conflict(
                    f"Two {self._service.collection_noun}s have the id {each.id}. "
                    "Create one of them again under another address."
                )
        return tuple(sorted(found.values(), key=lambda each: (each.name.casefold(), each.id)))

    def _in_home(self, principal: Principal, answer: Answer) -> Iterator[Collection]:
        if answer.truncated or not answer.resources:
            raise Refused(507 if answer.truncated else 207)
        resources = answer.resources[:1] if principal.direct else answer.resources
        for resource in resources:
            url = as_collection(answer.url_of(resource))
            if principal.default_calendar:
                default = path_of(url) == path_of(principal.default_calendar)
            else:
                default = last_segment(url).lower() == "default"
            key = self._account.key
            if each := read_collection(self._service, resource, key, url, default=default):
                yield each

    async def _remember(self, site: Site, known: Site | None) -> None:
        before = known.collections if known else ()
        gone = {each.id for each in before} - {each.id for each in site.collections}
        if not known or (known.principal, before) != (site.principal, site.collections):
            await self._database.write(lambda db: sites.save(db, self._url, site, gone))
        elif site.checked - known.checked > mirror.CHECKED_PRECISION:
            touch = partial(sites.touch, url=self._url, checked=site.checked)
            self._account.spawn(self._database.write(touch))
