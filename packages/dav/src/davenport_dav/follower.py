"""Bringing one collection's mirror up to the server: first its listing, then its bodies."""

import asyncio
import time
from dataclasses import dataclass
from functools import partial
from itertools import batched

from davenport import SharedCheck
from davenport_dav import mirror
from davenport_dav.collections import Collection
from davenport_dav.download import BATCH
from davenport_dav.listing import list_members
from davenport_dav.marks import Mark
from davenport_dav.mirror import State
from davenport_dav.replica import BULK_REQUESTS, Replica

_POLL_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class Relisted:
    before: State
    after: State


class Follower:
    def __init__(self, replica: Replica, collection: Collection) -> None:
        self.collection = collection
        self.can_sync = True
        self.radicale = False
        self._replica = replica
        self._database = replica.database
        self.relist = SharedCheck(self._relist)
        self.fill = SharedCheck(self._fill)
        replica.account.on_close(self.relist.close)
        replica.account.on_close(self.fill.close)

    async def state(self) -> State:
        return await self._database.read(lambda db: mirror.state(db, self.collection.id))

    async def vouch(self, relisted: Relisted, mark: Mark | None, *, mark_first: bool) -> None:
        """Let a mark stand for a listing, if the listing cannot be older or newer than the mark."""
        before, after = relisted.before, relisted.after
        if mark is None:
            return
        exact = mark.settled or (mark.token and mark.token == after.token)
        steady = mark_first and (not after.token or after.revision == before.revision)
        value = mark.value if exact or steady or not mark.value else None
        if value != after.mark:
            id = self.collection.id
            await self._database.write(lambda db: mirror.vouch(db, id, value, after.revision))

    async def _relist(self) -> Relisted:
        while True:
            before, began = await self.state(), time.time()
            can_sync = self.can_sync or bool(before.token)
            listing = await list_members(
                self._replica.client, self.collection.url, before.token, can_sync=can_sync
            )
            idle = not (listing.whole or listing.members or before.unlisted)
            if idle and listing.token == before.token:
                return Relisted(before, await self.state())
            apply = partial(
                mirror.apply_listing,
                collection=self.collection.id,
                began=before,
                listing=listing,
                checked=began,
            )
            if after := await self._database.write(apply):
                return Relisted(before, after)

    async def _fill(self) -> None:
        while asked := await self._pending(BATCH + 1):
            if len(asked) <= BATCH:
                await self._fetch(asked)
                continue
            async with self._replica.account.mirror_leases.holding(self.collection.id) as ours:
                while ours and (asked := await self._pending(BATCH * BULK_REQUESTS * 2)):
                    await self._fetch_in_batches(asked)
            if not ours:
                await asyncio.sleep(_POLL_SECONDS)

    async def _pending(self, limit: int) -> dict[str, str | None]:
        return await self._database.read(lambda db: mirror.pending(db, self.collection.id, limit))

    async def _fetch_in_batches(self, asked: dict[str, str | None]) -> None:
        async def fetch(batch: dict[str, str | None]) -> None:
            async with self._replica.bulk:
                await self._fetch(batch)

        batches = map(dict, batched(asked.items(), BATCH, strict=False))
        for outcome in await asyncio.gather(*map(fetch, batches), return_exceptions=True):
            if outcome:
                raise outcome

    async def _fetch(self, asked: dict[str, str | None]) -> None:
        replica, id = self._replica, self.collection.id
        batch = await replica.parse(await replica.downloader.many(self.collection.url, list(asked)))
        await self._database.write(
            lambda db: mirror.store_pending(db, replica.index, id, asked, batch)
        )
