"""One account's collections and items, for reading. Every answer is checked against the server."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from davenport import (
    Account,
    Conflict,
    Forbidden,
    NotFound,
    report_gap,
    topics,
)
from davenport_dav import change_log, mirror
from davenport_dav.client import Client, Refused
from davenport_dav.collections import Collection, Item, Selection, choose
from davenport_dav.discovery import Principal
from davenport_dav.download import Copy, Downloader
from davenport_dav.follower import Means
from davenport_dav.freshness import Freshness, Scope
from davenport_dav.hrefs import path_of, version_of
from davenport_dav.ids import ID_LENGTH, collection_of
from davenport_dav.mirror import Index, Need, Row, Site
from davenport_dav.queries import Window
from davenport_dav.service import Service

if TYPE_CHECKING:
    from davenport import Database

__all__ = ["ID_LENGTH", "Collection", "Index", "Item", "Scope", "Selection", "Store", "Window"]

T = TypeVar("T")
Keep = Callable[[Collection], bool]

_PROGRESS_SECONDS = 0.25


class Store:
    """`allowed` is the allow-list. What it leaves out is never listed, fetched or resolved."""

    def __init__(
        self,
        account: Account[Any],
        service: Service,
        index: Index[Any],
        *,
        allowed: Sequence[str] | None,
    ) -> None:
        self.key = account.key
        self.service = service
        self._url: str = account.settings.url
        self._allowed = allowed
        self._database = account.mirror(mirror.SCHEMA + change_log.SCHEMA + index.schema)
        http = account.http(self._url, verify=not account.settings.insecure_tls, redirects=True)
        self.client = Client(http, partial(self._database.write, mirror.distrust))
        self._downloader = Downloader(self.client, service)
        self._means = Means(account, self.client, self._downloader, self._database, index)
        self._freshness = Freshness(self._means, service)

    def allows(self, path: str) -> bool:
        """Whether this configuration may see the collection at a path. It asks nobody."""
        configured, asked = path_of(self._url), path_of(path)
        # A URL that names one collection shuts out the others of its home.
        if configured != asked and configured.rpartition("/")[0] == asked.rpartition("/")[0] != "":
            return False
        return bool(self._admitted([Collection("", path, "")]))

    async def collections(self) -> list[Collection]:
        checked = await self._freshness.check(lambda _: [])
        self._freshness.scope(checked)
        return self._admitted(checked.site.collections)

    async def collection(self, name: str | None, *, keep: Keep = lambda _: True) -> Collection:
        """The collection with this id, name or path. With no name: the default for a new item."""
        checked = await self._freshness.check(lambda _: [])
        checked.require()
        candidates = list(filter(keep, self._admitted(checked.site.collections)))
        return choose(self.service, candidates, name)

    async def principal(self) -> Principal:
        """As it was last discovered."""
        site = await self._site() or (await self._freshness.check(lambda _: [])).site
        return site.principal

    async def read(
        self,
        query: Callable[[Database, Scope], T],
        *,
        within: Selection | None = None,
        keep: Keep = lambda _: True,
        window: Window | None = None,
    ) -> T:
        """Check the collections that a call needs, then run its query in a thread.

        A query about just a `window` is answered even before the mirror is filled.
        """
        selection = within if within is not None else Selection(None)

        def picked(collections: Sequence[Collection]) -> list[Collection]:
            return list(filter(keep, selection.pick(self._admitted(collections))))

        checked = await self._freshness.check(lambda each: _stored(picked(each)), window=window)
        selection.note(self._admitted(checked.site.collections))
        if selection and any(each.subscribed for each in picked(checked.site.collections)):
            report_gap("A subscribed calendar keeps its events elsewhere; they are not fetched.")
        scope = self._freshness.scope(checked)
        return await self._database.read(lambda db: query(db, scope))

    async def item(self, id: str, *, whole: bool = False) -> Item:
        """One item, by one conditional GET. `whole` gets it as stored, never from the mirror."""
        collection, row, kept = await self._locate(id)
        copy: Copy | None
        try:
            if whole:
                copy = await self._downloader.whole(collection.url, row.href)
            else:
                unless = kept.etag if kept else ""
                copy = await self._downloader.one(collection.url, row.href, unless=unless) or kept
        except Refused as refusal:
            if refusal.status == 403:
                raise Forbidden(f"The server refuses to show this {self._noun}.") from None
            raise
        assert copy
        if not (kept and copy.etag and version_of(kept.etag) == version_of(copy.etag)):
            await self._means.take_in(collection, [copy])
        if copy.data is None:
            raise self._not_found()
        return Item(id, collection, row.href, copy.etag, copy.data)

    async def status(self) -> topics.Health:
        known = await self._site()
        survey = await self._freshness.directory.rediscover(known, None)
        principal, collections = survey.site.principal, self._all(survey.site.collections)
        marks = [survey.marks[each.id] for each in collections if each.id in survey.marks]
        offered = {
            self.service.name: True,
            "sync-collection": principal.radicale or any(mark.token for mark in marks),
            "scheduling": principal.scheduling and self.service.name == "caldav",
        }
        mirrored, total = await self._database.read(lambda db: mirror.coverage(db, collections))
        capabilities = [name for name, has in offered.items() if has]
        return topics.Health(capabilities, mirrored, total, principal.addresses)

    async def sync(self, progress: topics.Progress) -> None:
        """Fill the mirror to the end."""
        if site := await self._site():
            ids = [each.id for each in self._all(site.collections)]
            await self._database.write(lambda db: mirror.retry(db, ids))
        filling = self._means.account.spawn(self._freshness.check(self._all, patient=True))
        while True:
            finished, _ = await asyncio.wait([filling], timeout=_PROGRESS_SECONDS)
            if site := await self._site():
                coverage = partial(mirror.coverage, collections=self._all(site.collections))
                mirrored, total = await self._database.read(coverage)
                progress(f"{self.service.collection_noun}s", mirrored, total or mirrored)
            if finished:
                return filling.result().require()

    @property
    def _noun(self) -> str:
        return self.service.item_noun

    def _admitted(self, collections: Sequence[Collection]) -> list[Collection]:
        allowed = self._allowed
        return [each for each in collections if allowed is None or any(map(each.is_at, allowed))]

    def _all(self, collections: Sequence[Collection]) -> list[Collection]:
        return _stored(self._admitted(collections))

    async def _site(self) -> Site | None:
        return await self._database.read(lambda db: mirror.site(db, self._url))

    async def _locate(self, id: str) -> tuple[Collection, Row, Copy | None]:
        """Resolve an id inside the allow-list, listing its collection if the mirror cannot."""

        def owner(collections: Sequence[Collection]) -> list[Collection]:
            return [each for each in self._all(collections) if each.id == collection_of(id)]

        def look(db: Database) -> tuple[Collection, Row, Copy | None] | None:
            site = mirror.site(db, self._url)
            for collection in owner(site.collections) if site else ():
                if row := mirror.find(db, id):
                    return collection, row, mirror.body(db, id)
            return None

        if len(id) != ID_LENGTH or not (id.isascii() and id.isalpha()):
            raise self._not_found()
        if not (found := await self._database.read(look)):
            (await self._freshness.check(owner, bodies=False)).require()
            if not (found := await self._database.read(look)):
                raise self._not_found()
        if found[1].need == Need.CLASHING:
            raise Conflict("Two items on the server have this id. Use another program for them.")
        return found

    def _not_found(self) -> NotFound:
        return NotFound(f"No {self._noun} has that id. It may have moved; search for it again.")


def _stored(collections: Sequence[Collection]) -> list[Collection]:
    return [each for each in collections if not each.subscribed]
