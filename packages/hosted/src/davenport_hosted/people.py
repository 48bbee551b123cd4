"""The people who have signed in: their logins, their choices, and the end of their data."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

import sqlalchemy as sa

from davenport.storage import tables
from davenport.storage.records import Records
from davenport_hosted.roster import Roster
from davenport_hosted.services import Login
from davenport_hosted.store import Store

KEPT_OFF_THE_LIST_SECONDS = 30 * 86_400
"""So that a slip in the list destroys nothing."""

_KIND = "person"
_LOGIN = "login-"


@dataclass(frozen=True)
class Person:
    id: str
    """The hash of the address, which scopes all that is theirs."""
    address: str = field(repr=False)
    signed_in: float
    logins: Mapping[str, Login] = field(repr=False)
    """By provider."""
    disconnected: frozenset[str]
    """The providers that they took away, and that signing in must not bring back."""
    timezone: str
    unattended: bool
    """The narrow grant: their rules may run while nobody is connected."""


@dataclass(frozen=True)
class People:
    """Each fact is a record of its own, so that no update can overwrite another."""

    store: Store
    roster: Roster

    async def get(self, id: str) -> Person | None:
        return await self.store.state.read(self.admitted, id)

    def admitted(self, db: sa.Connection, id: str) -> Person | None:
        """The person, if they are on the list at this moment."""
        person = self._load(db, id)
        return person if person and person.address in self.roster else None

    async def everyone(self) -> list[Person]:
        """Also those who are off the list."""

        def load(db: sa.Connection) -> list[Person]:
            rows = tables.records.c
            ids = db.scalars(sa.select(rows.person).where(rows.kind == _KIND).distinct()).all()
            return [person for id in ids if (person := self._load(db, id))]

        return await self.store.state.read(load)

    async def sign_in(self, id: str, address: str, logins: Mapping[str, Login]) -> None:
        for provider, login in logins.items():
            await self._facts(id).put(_LOGIN + provider, login)
        await self._facts(id).put("profile", {"address": address, "signed_in": time.time()})

    async def disconnect(self, id: str, provider: str) -> None:
        await self._facts(id).put(_LOGIN + provider, {})

    async def set_timezone(self, id: str, zone: str) -> None:
        await self._facts(id).put("timezone", zone)

    async def set_unattended(self, id: str, granted: bool) -> None:
        await self._facts(id).put("unattended", granted)

    async def erase(self, id: str) -> None:
        def delete(db: sa.Connection) -> None:
            for table in (tables.records, tables.changes):
                db.execute(table.delete().where(table.c.person == id))

        await self.store.state.run(delete)

    async def erase_if_long_gone(self, person: Person) -> None:
        facts = self._facts(person.id)
        since = await facts.get("off-the-list")
        if person.address in self.roster:
            if since:
                await facts.take("off-the-list")
        elif not since:
            await facts.claim("off-the-list", time.time())
        elif time.time() > since + KEPT_OFF_THE_LIST_SECONDS:
            await self.erase(person.id)

    def _facts(self, id: str) -> Records:
        return self.store.records(id, _KIND)

    def _load(self, db: sa.Connection, id: str) -> Person | None:
        facts = self.store.state.records.select(db, id, _KIND, None)
        if "profile" not in facts:
            return None
        logins = {n.removeprefix(_LOGIN): v for n, v in facts.items() if n.startswith(_LOGIN)}
        return Person(
            id,
            **facts["profile"],
            logins={provider: login for provider, login in logins.items() if login},
            disconnected=frozenset(provider for provider, login in logins.items() if not login),
            timezone=facts.get("timezone", ""),
            unattended=facts.get("unattended", False),
        )
