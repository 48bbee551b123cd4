"""One account's collections and items, for reading. Every answer is checked against the server."""

import asyncio
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from davenport import (
    Account,
    Conflict,
    Forbidden,
    NotConfigured,
    NotFound,
    report_gap,
    topics,
)
from davenport_dav import change_log, mirror, sites
from davenport_dav.client import Client
from davenport_dav.collections import Collection, Item
from davenport_dav.discovery import Principal
from davenport_dav.download import Copy, Downloader
from davenport_dav.freshness import Choose, Freshness, Scope
from davenport_dav.hrefs import path_of
from davenport_dav.ids import ID_LENGTH, collection_id, collection_of
from davenport_dav.index import Index
from davenport_dav.live import Live
from davenport_dav.mirror import Need
from davenport_dav.naming import Selection, choose, is_at, named
from davenport_dav.queries import Window
from davenport_dav.replica import Replica
from davenport_dav.service import Service
from davenport_dav.sites import Site

if TYPE_CHECKING:
    from davenport import Database, Http

__all__ = ["Collection", "Index", "Item", "Scope", "Selection", "Store", "Window"]

Keep = Callable[[Collection], bool]
_Place = tuple[Collection, str, Copy | None]

_PROGRESS_SECONDS = 0.25


class Store:
    """What the settings' allow-list leaves out is never listed, fetched or resolved."""

    def __init__(
        self, account: Account[Any], service: Service, index: Index[Any], http: Http
    ) -> None:
        self.key = account.key
        self.service = service
        self._url: str = account.settings.url
        self._allowed: Sequence[str] | None = account.settings.allowed
        self.default_name: str = account.settings.default_collection
        self._database = account.mirror(
            sites.SCHEMA + mirror.SCHEMA + change_log.SCHEMA + index.schema
        )
        self.client = Client(http, partial(self._database.write, sites.distrust))
        downloader = Downloader(self.client, service)
        self._replica = Replica(account, self.client, downloader, self._database, index)
        self.live = Live(self._replica)
        self._freshness = Freshness(self._replica, service)

    def allows(self, path: str) -> bool:
        """Whether this configuration may see the collection at a path. It asks nobody."""
        configured, asked = path_of(self._url), path_of(path)
        # A URL that names one collection shuts out the others of its home.
        if configured != asked and configured.rpartition("/")[0] == asked.rpartition("/")[0] != "":
            return False
        return self._is_listed(path)

    async def collections(self) -> list[Collection]:
        checked = await self._freshness.check(lambda _: [])
        self._freshness.scope(checked)
        return self._admitted(checked.site.collections)

    async def live_collections(self) -> list[Collection]:
        """Like `collections`, but never from the mirror alone."""
        checked = await self._freshness.check(lambda _: [])
        checked.require()
        return self._admitted(checked.site.collections)

    async def collection(self, name: str | None, *, keep: Keep = lambda _: True) -> Collection:
        """The collection with this id, name or path. With no name: the default for a new item."""
        found = await self.live_collections()
        if self.default_name and not name and not any(c.default and not c.read_only for c in found):
            setting, noun = self.service.default_setting, self.service.collection_noun
            raise NotConfigured(
                f"{setting} names no writable {noun}. Correct it, or say which {noun}."
            )
        return choose(self.service, list(filter(keep, found)), name)

    async def collection_by_id(self, id: str) -> Collection | None:
        return next((each for each in await self.live_collections() if each.id == id), None)

    async def new_collection(
        self, name: str, *, color: str = "", components: Sequence[str] = ("VEVENT", "VTODO")
    ) -> Collection:
        """A calendar as it would be, for a step to create."""
        principal = await self.principal()
        if principal.direct or self._allowed is not None:
            raise Forbidden("The settings allow only certain calendars, so none can be created.")
        url = f"{principal.homes[0]}{uuid.uuid4()}/"
        id = collection_id(self.key, url)
        return Collection(self.key, id, url, name, color=color, components=tuple(components))

    async def principal(self) -> Principal:
        """As it was last discovered."""
        site = await self._site() or (await self._freshness.check(lambda _: [])).site
        return site.principal

    async def read[T](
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
        selection = within or Selection(None)
        selection.expect()
        checked = await self._freshness.check(self._picker(selection, keep), window=window)
        admitted = self._admitted(checked.site.collections)
        selection.note(admitted)
        if selection and any(each.subscribed for each in selection.pick(admitted)):
            report_gap("A subscribed calendar keeps its events elsewhere; they are not fetched.")
        scope = self._freshness.scope(checked)
        return await self._database.read(lambda db: query(db, scope))

    async def changes(
        self,
        since: topics.Since,
        describe: change_log.Describe,
        *,
        within: Selection | None = None,
        everything: bool = False,
    ) -> topics.Feed:
        """What was added, changed and removed since a position. `describe` names the items.

        With no position it gives the current one or, for `everything`, all items as added.
        """
        selection = within or Selection(None)
        selection.expect()
        picked = self._picker(selection, lambda _: True)
        bodies = everything or since.position is not None
        checked = await self._freshness.check(picked, bodies=bodies)
        selection.note(self._admitted(checked.site.collections))
        if since.position is None:
            checked.require()  # Or else the rest of the first fill would count as new.
        self._freshness.scope(checked)
        generation = await self._database.generation()

        def read(db: Database) -> topics.Feed:
            ids = [each.id for each in picked(checked.site.collections)]
            if not selection and not checked.site.principal.direct:
                live = {each.id for each in checked.site.collections}
                paths = change_log.paths(db).items()
                ids += [id for id, path in paths if id not in live and self.allows(path)]
            return change_log.feed(db, generation, since, ids, describe, everything=everything)

        return await self._database.read(read)

    async def item(self, id: str, *, whole: bool = False) -> Item:
        """One item, by one conditional GET. `whole` gets it as stored, never from the mirror."""
        collection, href, kept = await self._locate(id)
        if whole and collection.read_only:  # As remembered. Nobody is refused on old news.
            collection = await self.collection_by_id(collection.id) or collection
        if not (item := await self.live.get(collection, href, kept, whole=whole)):
            raise self._not_found()
        return item

    async def items(self, ids: Sequence[str], *, whole: bool = False) -> list[Item]:
        """Those of the items that this account has, in the order asked."""
        hrefs: dict[Collection, list[str]] = {}
        for collection, href, _ in await self._locate_all(ids):
            hrefs.setdefault(collection, []).append(href)
        asked = (self.live.many(each, hrefs[each], whole=whole) for each in hrefs)
        found = {item.id: item for items in await asyncio.gather(*asked) for item in items}
        return [found[id] for id in ids if id in found]

    async def contents(self, collection: Collection) -> list[Item]:
        """All that a collection holds, straight from the server."""
        hrefs = [each.href for each in await self.live.members(collection)]
        return await self.live.many(collection, hrefs, whole=True)

    def reindex(self, rows: Sequence[int]) -> asyncio.Task[None]:
        """Index these `dav_items` rows again, in the background, unless that is being done."""
        return self._replica.account.spawn(self._replica.reindex(rows))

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
        filling = self._replica.account.spawn(self._freshness.check(self._all, patient=True))
        while True:
            finished, _ = await asyncio.wait([filling], timeout=_PROGRESS_SECONDS)
            if site := await self._site():
                coverage = partial(mirror.coverage, collections=self._all(site.collections))
                mirrored, total = await self._database.read(coverage)
                progress(f"{self.service.collection_noun}s", mirrored, total or mirrored)
            if finished:
                return filling.result().require()

    def _admitted(self, collections: Sequence[Collection]) -> list[Collection]:
        admitted = [each for each in collections if self._is_listed(each.url)]
        if not self.default_name:
            return admitted
        defaults = named(admitted, self.default_name)
        return [replace(each, default=each in defaults) for each in admitted]

    def _is_listed(self, url: str) -> bool:
        return self._allowed is None or any(is_at(url, entry) for entry in self._allowed)

    def _all(self, collections: Sequence[Collection]) -> list[Collection]:
        return _stored(self._admitted(collections))

    def _picker(self, selection: Selection, keep: Keep) -> Choose:
        return lambda each: _stored(list(filter(keep, selection.pick(self._admitted(each)))))

    async def _site(self) -> Site | None:
        return await self._database.read(lambda db: sites.load(db, self._url))

    async def _locate(self, id: str) -> _Place:
        if not (places := await self._locate_all([id])):
            raise self._not_found()
        return places[0]

    async def _locate_all(self, ids: Sequence[str]) -> list[_Place]:
        """Resolve ids inside the allow-list, listing their collections if the mirror cannot."""
        ids = [id for id in ids if len(id) == ID_LENGTH and id.isascii() and id.isalpha()]
        wanted = set(map(collection_of, ids))

        def owners(collections: Sequence[Collection]) -> list[Collection]:
            return [each for each in self._all(collections) if each.id in wanted]

        def look(db: Database) -> list[_Place]:
            site = sites.load(db, self._url)
            allowed = {each.id: each for each in owners(site.collections if site else ())}
            places = []
            for id in ids:
                if (collection := allowed.get(collection_of(id))) and (row := mirror.find(db, id)):
                    if row.need == Need.CLASHING:
                        raise Conflict(f"Two items on the server have the id {id}.")
                    places.append((collection, row.href, mirror.body(db, id)))
            return places

        if len(places := await self._database.read(look)) < len(ids):
            (await self._freshness.check(owners, bodies=False)).require()
            places = await self._database.read(look)
        return places

    def _not_found(self) -> NotFound:
        noun = self.service.item_noun
        return NotFound(f"No {noun} has that id. It may have moved; search for it again.")


def _stored(collections: Sequence[Collection]) -> list[Collection]:
    return [each for each in collections if not each.subscribed]
