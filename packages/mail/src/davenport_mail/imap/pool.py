"""At most three connections to an account, counted over every process that serves it.

Each connection holds one of three leases. A process that finds none free holds a fourth while it
waits, and the others answer that by giving up what they are not using.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from davenport import Account, Lease, OutcomeUnknown, TooLarge, Unreachable, unreachable
from davenport_mail.imap.login import Crowded, open_connection
from davenport_mail.imap.protocol import Protocol
from davenport_mail.imap.responses import Oversized, ProtocolError
from davenport_mail.settings import ImapSettings

MAX_CONNECTIONS = 3
IDLE_SECONDS = 240
WAIT_SECONDS = 30
POLL_SECONDS = 0.2
CROWDED_RETRIES = 3
CROWDED_SECONDS = 60
"""How long a server's refusal of one more connection is believed."""

_WAITING = "imap-waiting"


class Dropped(Unreachable):
    """A connection that had worked was lost, so a new one may well succeed."""


@dataclass
class _Slot:
    connection: Protocol
    lease: Lease
    used: float = 0
    """By the wall clock, which also runs while a laptop sleeps and its connections die."""


class Pool:
    def __init__(self, account: Account[ImapSettings]) -> None:
        self.capabilities: frozenset[str] = frozenset()
        """As of the latest login."""
        self._account = account
        self._idle: list[_Slot] = []
        self._open = 0
        self._crowded_until = 0.0
        self._queue = asyncio.Lock()
        self._returned = asyncio.Event()
        self._watcher: asyncio.Task[None] | None = None
        account.on_close(self.close_idle)

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Protocol]:
        """A signed-in connection, for the block alone. Its failures become `Unreachable`."""
        host = self._account.settings.endpoint
        try:
            slot = await self._take()
        except (OSError, ProtocolError) as error:
            raise unreachable(host, error) from None
        try:
            yield slot.connection
        except OutcomeUnknown:
            await self.close_idle()
            raise
        except OSError as error:
            await self.close_idle()  # Whatever ended this one has probably ended them too.
            failure = unreachable(host, error)
            raise failure if isinstance(error, TimeoutError) else Dropped(str(failure)) from None
        except Oversized as error:
            raise TooLarge(f"{error}. Ask for less at a time.") from None
        except ProtocolError as error:
            raise Unreachable(f"{host} does not answer as IMAP should. {error}.") from None
        finally:
            await self._give_back(slot)

    async def close_idle(self) -> None:
        while self._idle:
            await self._close(self._idle.pop())

    async def _take(self) -> _Slot:
        patience = CROWDED_RETRIES
        while True:
            async with asyncio.timeout(WAIT_SECONDS), self._queue:
                free = await self._wait_for_room()
            if isinstance(free, _Slot):
                return free
            try:
                connection = await open_connection(self._account)
            except BaseException as error:
                self._open -= 1
                await free.release()
                if not (isinstance(error, Crowded) and (self._open or patience)):
                    raise
                self._crowded_until = time.monotonic() + CROWDED_SECONDS
                if not self._open:  # The server's limit may be taken up by our other processes.
                    patience -= 1
                    async with self._account.leases.holding(_WAITING):
                        await asyncio.sleep(2 * POLL_SECONDS)
            else:
                self.capabilities = frozenset(connection.capabilities)
                return _Slot(connection, free)

    async def _wait_for_room(self) -> _Slot | Lease:
        waiting = None
        try:
            while True:
                self._returned.clear()
                await self._close_spent()
                if self._idle:
                    return self._idle.pop()
                if lease := await self._free_lease():
                    self._open += 1
                    return lease
                if not self._open:
                    waiting = waiting or await self._account.leases.acquire(_WAITING)
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS / 4):
                        await self._returned.wait()
        finally:
            if waiting:
                await waiting.release()

    async def _free_lease(self) -> Lease | None:
        if self._open and time.monotonic() < self._crowded_until:
            return None
        for number in range(MAX_CONNECTIONS):
            if lease := await self._account.leases.acquire(f"imap-{number}"):
                return lease
        return None

    async def _give_back(self, slot: _Slot) -> None:
        if slot.connection.is_open:
            slot.used = time.time()
            self._idle.append(slot)
            if not self._watcher or self._watcher.done():
                self._watcher = self._account.spawn(self._watch())
        else:
            await self._close(slot)
        self._returned.set()

    async def _watch(self) -> None:
        while self._open:
            await asyncio.sleep(POLL_SECONDS)
            await self._close_spent()
            async with self._account.leases.holding(_WAITING) as nobody_waits:
                if not nobody_waits and self._idle:
                    await self._close(self._idle.pop(0))

    async def _close_spent(self) -> None:
        oldest = time.time() - IDLE_SECONDS
        spent = [slot for slot in self._idle if slot.used < oldest or not slot.connection.is_open]
        self._idle = [slot for slot in self._idle if slot not in spent]
        for slot in spent:
            await self._close(slot)

    async def _close(self, slot: _Slot) -> None:
        self._open -= 1
        slot.connection.log_out()
        await slot.lease.release()
