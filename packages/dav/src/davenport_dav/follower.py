"""Bringing one collection's mirror up to the server: first its listing, then its bodies."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from davenport import Account, SharedCheck
from davenport_dav import mirror
from davenport_dav.client import Client
from davenport_dav.collections import Collection
from davenport_dav.download import BATCH, Copy, Downloader
from davenport_dav.index import Index, Parsed
from davenport_dav.listing import list_members
from davenport_dav.marks import Mark
from davenport_dav.mirror import State

if TYPE_CHECKING:
    from davenport import Mirror


# The HTTP client has eight connections, and a check must always find one free.
_BULK_REQUESTS = 3
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Means:
    """What all collections of an account work with."""

    account: Account[Any]
    client: Client
    downloader: Downloader
    database: Mirror
    index: Index[Any]
    bulk: asyncio.Semaphore = field(default_factory=partial(asyncio.Semaphore, _BULK_REQUESTS))

    async def revision(self, collection: Collection) -> int:
        return await self.database.read(lambda db: mirror.revision(db, collection.id))

    async def take_in(self, collection: Collection, copies: Sequence[Copy], asked_at: int) -> bool:
        """Mirror what was asked for at a `revision`. Say whether all of it is now indexed."""
        batch = await self.parse(copies)
        taken = await self.database.write(
            lambda db: mirror.store_seen(db, self.index, collection.id, batch, asked_at)
        )
        return taken and all(each.records for each in batch)

    async def reindex(self, rows: Sequence[int]) -> None:
        async with self.account.mirror_leases.holding("reindex") as ours:
            for at in range(0, len(rows) if ours else 0, BATCH):
                kept = await self.database.read(partial(mirror.bodies, rows=rows[at : at + BATCH]))
                batch = dict(zip(kept, await self.parse(list(kept.values())), strict=True))
                await self.database.write(
                    partial(mirror.store_again, index=self.index, batch=batch)
                )

    async def parse(self, copies: Sequence[Copy]) -> list[Parsed]:
        return await asyncio.to_thread(lambda: list(map(self.index.read, copies)))


@dataclass(frozen=True, slots=True)
class Relisted:
    before: State
    after: State


class Follower:
    def __init__(self, means: Means, collection: Collection) -> None:
        self.collection = collection
        self.can_sync = True
        self._means = means
        self._database = means.database
        self.relist = SharedCheck(self._relist)
        self.fill = SharedCheck(self._fill)
        means.account.on_close(self.relist.close)
        means.account.on_close(self.fill.close)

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
                self._means.client, self.collection.url, before.token, can_sync=can_sync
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
            async with self._means.account.mirror_leases.holding(self.collection.id) as ours:
                while ours and (asked := await self._pending(BATCH * _BULK_REQUESTS * 2)):
                    await self._fetch_in_batches(asked)
            if not ours:
                await asyncio.sleep(_POLL_SECONDS)

    async def _pending(self, limit: int) -> dict[str, str | None]:
        return await self._database.read(lambda db: mirror.pending(db, self.collection.id, limit))

    async def _fetch_in_batches(self, asked: dict[str, str | None]) -> None:
        async def fetch(batch: dict[str, str | None]) -> None:
            async with self._means.bulk:
                await self._fetch(batch)

        pairs = list(asked.items())
        batches = (dict(pairs[at : at + BATCH]) for at in range(0, len(pairs), BATCH))
        for outcome in await asyncio.gather(*map(fetch, batches), return_exceptions=True):
            if outcome:
                raise outcome

    async def _fetch(self, asked: dict[str, str | None]) -> None:
        means, id = self._means, self.collection.id
        batch = await means.parse(await means.downloader.many(self.collection.url, list(asked)))
        await self._database.write(
            lambda db: mirror.store_pending(db, means.index, id, asked, batch)
        )
