"""Small lasting documents of one kind and one person, sealed in the state database."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from davenport.storage.state import State


@dataclass(frozen=True)
class Records:
    """Values are JSON and sealed. Names are stored as they are, so they hold nothing personal.

    Each method is atomic across processes and replicas.
    """

    state: Callable[[], Awaitable[State]]
    person: str
    kind: str
    exists: Callable[[], bool] = lambda: True
    """Whether there is a state database yet; looking for nothing should not create one."""

    async def get(self, name: str) -> Any | None:
        return (await self.all(name)).get(name)

    async def all(self, name: str | None = None) -> dict[str, Any]:
        """By name, oldest first."""
        if not self.exists():
            return {}
        state = await self.state()
        return await state.read(state.records.select, self.person, self.kind, name)

    async def put(self, name: str, value: object, *, seconds: float | None = None) -> None:
        """Store or replace it, for good or for `seconds`."""
        state = await self.state()
        await state.run(state.records.store, self.person, self.kind, name, value, seconds, True)

    async def claim(self, name: str, value: object = True, *, seconds: float | None = None) -> bool:
        """Store it only if it is absent or has expired. Of all who try, one gets True."""
        state = await self.state()
        return await state.run(
            state.records.store, self.person, self.kind, name, value, seconds, False
        )

    async def extend(self, name: str, seconds: float) -> bool:
        """Keep it for `seconds` from now. False if it is gone: nothing is brought back."""
        state = await self.state()
        return await state.run(state.records.extend, self.person, self.kind, name, seconds)

    async def take(self, name: str) -> Any | None:
        """Remove it. Of all who try, one gets its value."""
        state = await self.state()
        return await state.run(state.records.remove, self.person, self.kind, name)
