"""A second line of defence: a revealed secret is refused in other providers' arguments."""

import asyncio
import hashlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from davenport.errors import Forbidden

if TYPE_CHECKING:
    from davenport.workspace import Workspace

SHORTEST = 8
SHARED_SECONDS = 86_400


class _Trace(NamedTuple):
    provider: str
    length: int
    start: str
    """16 bits of a hash of the first characters: enough to skip ahead, too few to guess from."""


def _hash(key: bytes, text: str, size: int) -> str:
    return hashlib.blake2s(text.encode(errors="replace"), key=key, digest_size=size).hexdigest()


class Revealed:
    """Keeps keyed hashes: for this process's life, and for a day where other processes see them."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._shared = workspace.records("revealed")
        self._traces: dict[str, _Trace] = {}

    async def remember(self, provider: str, secrets: Iterable[str]) -> None:
        for secret in secrets:
            # One line of a secret note gives away as much as the whole.
            for part in {secret.strip(), *map(str.strip, secret.splitlines())}:
                if len(part) >= SHORTEST:
                    key = await self._key()
                    whole = _hash(key, part, 16)
                    trace = _Trace(provider, len(part), _hash(key, part[:SHORTEST], 2))
                    self._traces[whole] = trace
                    await self._shared.put(whole, trace, seconds=SHARED_SECONDS)

    async def refuse_in(self, texts: Sequence[str], provider: str, *, writes: bool) -> None:
        """Only a write can carry it away, so only writes pay for asking the state database."""
        if writes:
            self._traces |= {name: _Trace(*t) for name, t in (await self._shared.all()).items()}
        traces = {name: t for name, t in self._traces.items() if t.provider != provider}
        if not traces:
            return
        if await asyncio.to_thread(_occurs, await self._key(), traces, texts):
            raise Forbidden(
                "An argument holds a secret that was revealed from the vault, and those go nowhere "
                "else. If the person wants it there, they must put it there themselves."
            )

    async def _key(self) -> bytes:
        return (await self._workspace.key()).derive("revealed")


def _occurs(key: bytes, traces: dict[str, _Trace], texts: Sequence[str]) -> bool:
    lengths: dict[str, set[int]] = {}
    for trace in traces.values():
        lengths.setdefault(trace.start, set()).add(trace.length)
    return any(
        _hash(key, text[at : at + length], 16) in traces
        for text in texts
        for at in range(len(text) - SHORTEST + 1)
        for length in lengths.get(_hash(key, text[at : at + SHORTEST], 2), ())
    )
