"""Items straight from the server, for when the mirror will not do: edits, exports and undo."""

import asyncio
from collections.abc import Sequence

from davenport import Forbidden
from davenport_dav.client import Refused
from davenport_dav.collections import Collection, Item
from davenport_dav.download import Copy
from davenport_dav.hrefs import version_of
from davenport_dav.listing import Member, list_members
from davenport_dav.replica import Replica

# A GET keeps even the line endings, so a few items are not worth a report.
_FEW = 4


class Live:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._downloader = replica.downloader

    async def get(
        self, collection: Collection, href: str, kept: Copy | None = None, *, whole: bool = True
    ) -> Item | None:
        """The item under a name, if there is one. `kept` is the mirror's copy of it."""
        copy: Copy | None
        revision = await self._replica.revision(collection)
        try:
            if whole:
                copy = await self._downloader.whole(collection.url, href)
            else:
                unless = kept.etag if kept else ""
                copy = await self._downloader.one(collection.url, href, unless=unless) or kept
        except Refused as refusal:
            if refusal.status == 403:
                raise Forbidden("The server refuses to show this item.") from None
            raise
        if copy is None:
            raise Refused(304)
        if not (kept and copy.etag and version_of(kept.etag) == version_of(copy.etag)):
            await self._replica.take_in(collection, [copy], revision)
        return None if copy.data is None else Item(collection, href, copy.etag, copy.data)

    async def many(
        self, collection: Collection, hrefs: Sequence[str], *, whole: bool
    ) -> list[Item]:
        """Those that exist."""
        if len(hrefs) <= _FEW:
            found = await asyncio.gather(*(self.get(collection, h, whole=whole) for h in hrefs))
            return list(filter(None, found))
        copies = await self._downloader.many_whole(collection.url, hrefs)
        if any(each.withheld for each in copies):
            raise Forbidden("The server withholds some of the items, so no full copy can be made.")
        return [Item(collection, each.href, each.etag, each.data) for each in copies if each.data]

    async def members(self, collection: Collection) -> list[Member]:
        listing = await list_members(self._replica.client, collection.url, "", can_sync=False)
        return [each for each in listing.members if each.etag is not None]

    async def etag(self, item: Item) -> str | None:
        """The ETag that an item has now, or None if it is gone."""
        try:
            return await self._downloader.etag(item.url)
        except Refused as refusal:
            if refusal.status in (404, 410):
                return None
            raise

    def reread(self, item: Item) -> None:
        """Mirror a write in the background. A read that comes first sees it all the same."""
        self._replica.account.spawn(self.get(item.collection, item.href, whole=False))
