"""Named locks that never wait, and that end with the process that holds them."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from davenport.config.home import private_folder
from davenport.storage.disk import on_disk


@dataclass(frozen=True)
class Lease:
    release: Callable[[], Awaitable[None]]


class Leases(ABC):
    @abstractmethod
    async def acquire(self, name: str) -> Lease | None:
        """None if anyone holds it, this process included. A name is letters, digits and `-`."""

    @asynccontextmanager
    async def holding(self, name: str) -> AsyncIterator[bool]:
        """Whether the lease was free, and so is ours for the block."""
        lease = await self.acquire(name)
        try:
            yield lease is not None
        finally:
            if lease:
                await lease.release()


@dataclass(frozen=True)
class FileLeases(Leases):
    folder: Path
    scope: str

    async def acquire(self, name: str) -> Lease | None:
        from filelock import FileLock, Timeout

        with on_disk("Davenport's state folder"):
            file = private_folder(self.folder) / f"{self.scope}-{name}"
            lock = FileLock(file, thread_local=False)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                return None

        async def release() -> None:
            lock.release()

        return Lease(release)


class ProcessLeases(Leases):
    """For what no other process can see, such as a mirror in memory."""

    def __init__(self) -> None:
        self._held: set[str] = set()

    async def acquire(self, name: str) -> Lease | None:
        if name in self._held:
            return None
        self._held.add(name)

        async def release() -> None:
            self._held.discard(name)

        return Lease(release)
