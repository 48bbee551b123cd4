"""How often anyone may ask: per replica for load, and across replicas for guessing passwords."""

import ipaddress
import time
from contextlib import suppress
from dataclasses import dataclass, field

from starlette.requests import Request

from davenport.storage.records import Records

_TRACKED = 50_000


@dataclass
class Allowance:
    """A token bucket for each name, kept as the time at which it will be full again."""

    burst: int
    seconds_each: float
    _full_at: dict[str, float] = field(default_factory=dict)

    def take(self, name: str) -> bool:
        now = time.monotonic()
        full_at = max(now, self._full_at.pop(name, now))
        allowed = full_at - now <= (self.burst - 1) * self.seconds_each
        self._full_at[name] = full_at + self.seconds_each if allowed else full_at
        if len(self._full_at) > _TRACKED:
            del self._full_at[next(iter(self._full_at))]
        return allowed

    def refund(self, name: str) -> None:
        if name in self._full_at:
            self._full_at[name] -= self.seconds_each


@dataclass(frozen=True)
class Attempts:
    """At most `count` in any `seconds`, however many replicas are asked at once."""

    slots: Records
    count: int
    seconds: float

    async def begin(self, name: str) -> str | None:
        """The slot that this attempt holds until it expires or is forgiven."""
        for number in range(self.count):
            if await self.slots.claim(slot := f"{name}-{number}", seconds=self.seconds):
                return slot
        return None

    async def forgive(self, slot: str) -> None:
        await self.slots.take(slot)


def network_of(request: Request) -> str:
    """Where a request comes from. With IPv6, one subscriber has a whole /64."""
    host = request.client.host if request.client else ""
    with suppress(ValueError):
        address = ipaddress.IPv6Address(host)
        return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
    return host
