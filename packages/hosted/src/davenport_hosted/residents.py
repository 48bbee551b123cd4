"""The workspaces that are open on this replica. An idle person has none, and so costs nothing."""

import asyncio
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from davenport_hosted.people import Person
from davenport_hosted.workspace import PersonWorkspace, Shared

MOST_OPEN = 100
"""Beyond it, those who have been idle longest are closed early."""


@dataclass(eq=False)
class _Resident:
    person: Person
    workspace: PersonWorkspace
    users: int = 0
    stays_until: float = 0
    timer: asyncio.TimerHandle | None = None


class Residents:
    def __init__(self, shared: Shared, idle_seconds: float) -> None:
        self._shared = shared
        self._idle_seconds = idle_seconds
        self._current: dict[str, _Resident] = {}
        self._open: set[_Resident] = set()
        """Also those that a new sign-in replaced while they were in use."""
        self._closing: set[asyncio.Task[None]] = set()

    def __len__(self) -> int:
        return len(self._open)

    @contextmanager
    def visit(self, person: Person, *, linger: bool = True) -> Iterator[PersonWorkspace]:
        """Without `linger`, the visit does not keep the workspace open beyond itself."""
        resident = self._resident(person)
        resident.users += 1
        try:
            yield resident.workspace
        finally:
            resident.users -= 1
            if linger:
                resident.stays_until = time.monotonic() + self._idle_seconds
            self._review(resident)

    async def evict(self, person: str) -> None:
        """Close their workspaces, in use or not, and delete their mirrors."""
        for resident in [resident for resident in self._open if resident.person.id == person]:
            self._close(resident)
        await self._closed()
        await asyncio.to_thread(shutil.rmtree, self._shared.people_folder / person, True)

    def with_traces(self) -> set[str]:
        """The people who have a workspace or a folder here."""
        folders = self._shared.people_folder.glob("*")
        return {folder.name for folder in folders} | self._current.keys()

    async def close(self) -> None:
        for resident in list(self._open):
            self._close(resident)
        await self._closed()

    def _resident(self, person: Person) -> _Resident:
        known = self._current.get(person.id)
        if known and known.person == person:
            return known
        workspace = PersonWorkspace(self._shared, person.id, self._shared.config_of(person))
        resident = self._current[person.id] = _Resident(person, workspace)
        if known:
            self._review(known)
        if len(self._open) >= MOST_OPEN and (idle := [r for r in self._open if not r.users]):
            self._close(min(idle, key=lambda idler: idler.stays_until))
        self._open.add(resident)
        return resident

    def _review(self, resident: _Resident) -> None:
        if resident.timer:
            resident.timer.cancel()
        if resident.users or resident not in self._open:
            return
        left = resident.stays_until - time.monotonic()
        if left > 0 and self._current.get(resident.person.id) is resident:
            resident.timer = asyncio.get_running_loop().call_later(left, self._review, resident)
        else:
            self._close(resident)

    def _close(self, resident: _Resident) -> None:
        if resident.timer:
            resident.timer.cancel()
        self._open.remove(resident)
        if self._current.get(resident.person.id) is resident:
            del self._current[resident.person.id]
        task = asyncio.create_task(resident.workspace.close())
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)

    async def _closed(self) -> None:
        if self._closing:
            await asyncio.wait(self._closing)
