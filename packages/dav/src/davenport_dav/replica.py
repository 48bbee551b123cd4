"""An account's mirror with the requests that feed it, and taking fetched items into it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import batched
from typing import TYPE_CHECKING, Any

from davenport import Account
from davenport_dav import mirror
from davenport_dav.client import Client
from davenport_dav.collections import Collection
from davenport_dav.download import BATCH, Copy, Downloader
from davenport_dav.index import Index, Parsed

if TYPE_CHECKING:
    from davenport import Mirror


# The HTTP client has eight connections, and a check must always find one free.
BULK_REQUESTS = 3


@dataclass(frozen=True)
class Replica:
    account: Account[Any]
    client: Client
    downloader: Downloader
    database: Mirror
    index: Index[Any]
    bulk: asyncio.Semaphore = field(default_factory=partial(asyncio.Semaphore, BULK_REQUESTS))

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
            for some in batched(rows if ours else (), BATCH, strict=False):
                kept = await self.database.read(partial(mirror.bodies, rows=some))
                batch = dict(zip(kept, await self.parse(list(kept.values())), strict=True))
                await self.database.write(
                    partial(mirror.store_again, index=self.index, batch=batch)
                )

    async def parse(self, copies: Sequence[Copy]) -> list[Parsed]:
        return await asyncio.to_thread(lambda: list(map(self.index.read, copies)))
