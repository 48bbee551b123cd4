"""Leases across replicas, as PostgreSQL advisory locks: they end with the replica's connection."""

import asyncio
import hashlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psycopg
import sqlalchemy as sa

from davenport.errors import Unreachable
from davenport.storage.leases import Lease, Leases

# A machine that vanishes without closing its connection gives up its locks in half a minute.
_KEEPALIVES = (
    "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
)


class AdvisoryLocks:
    """All of one replica's locks, on one connection that one thread uses in order."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._thread = ThreadPoolExecutor(1, "leases")
        self._connection: psycopg.Connection[Any] | None = None
        self._holders: dict[int, object] = {}

    async def acquire(self, name: str) -> Lease | None:
        number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
        holder = object()

        async def release() -> None:
            await asyncio.shield(
                asyncio.wrap_future(self._thread.submit(self._free, number, holder))
            )

        try:
            taken = await asyncio.wrap_future(self._thread.submit(self._take, number, holder))
        except asyncio.CancelledError:
            self._thread.submit(self._free, number, holder)  # The thread may have gone ahead.
            raise
        except psycopg.Error:
            raise Unreachable("Davenport's database does not answer. Try again shortly.") from None
        return Lease(release) if taken else None

    async def close(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._disconnect))
        self._thread.shutdown()

    def _take(self, number: int, holder: object) -> bool:
        # To PostgreSQL a second lock by the same session is no conflict.
        if number in self._holders:
            return False
        try:
            taken = _try_lock(self._connected(), number)
        except psycopg.OperationalError:
            self._disconnect()
            taken = _try_lock(self._connected(), number)
        if taken:
            self._holders[number] = holder
        return taken

    def _free(self, number: int, holder: object) -> None:
        if self._holders.get(number) is holder:
            del self._holders[number]
            if self._connection:
                try:
                    self._connection.execute("SELECT pg_advisory_unlock(%s)", [number])
                except psycopg.Error:
                    self._disconnect()

    def _connected(self) -> psycopg.Connection[Any]:
        if self._connection is None:
            _, options = self._engine.dialect.create_connect_args(self._engine.url)
            self._connection = psycopg.connect(
                **{"connect_timeout": 10, **options}, autocommit=True
            )
            self._connection.execute(_KEEPALIVES)
            for number in self._holders:  # Held when the last connection broke.
                _try_lock(self._connection, number)
        return self._connection

    def _disconnect(self) -> None:
        if self._connection:
            with suppress(psycopg.Error):
                self._connection.close()
            self._connection = None


def _try_lock(connection: psycopg.Connection[Any], number: int) -> bool:
    return connection.execute("SELECT pg_try_advisory_lock(%s)", [number]).fetchone() == (True,)


@dataclass(frozen=True)
class ReplicaLeases(Leases):
    locks: AdvisoryLocks
    scope: str

    async def acquire(self, name: str) -> Lease | None:
        return await self.locks.acquire(f"{self.scope}-{name}")
