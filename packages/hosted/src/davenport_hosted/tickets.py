"""Bearer secrets of every kind: codes, tokens and browser sessions. Only their hashes are stored.

A ticket is `<person>.<secret>` and is filed under that person, so it ends with their data, and no
ticket is honoured without a look at the list of people.
"""

import hashlib
import re
import secrets
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from davenport.storage.records import Records
from davenport_hosted.people import People, Person

_TICKET = re.compile(r"(?P<person>[0-9a-f]{32})\.[\w-]{43}", re.ASCII)


def hashed(secret: str) -> str:
    """The secrets are random, so a plain hash will do, and it outlives a change of key."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@dataclass(frozen=True)
class Ticket:
    person: Person
    name: str
    value: Any


@dataclass(frozen=True)
class Tickets:
    people: People
    kind: str
    seconds: int

    async def issue(self, person: str, value: object = True) -> str:
        ticket = f"{person}.{secrets.token_urlsafe(32)}"
        await self.of(person).put(hashed(ticket), value, seconds=self.seconds)
        return ticket

    async def find(self, ticket: str) -> Ticket | None:
        return await self.people.store.state.read(self.select, ticket)

    def select(self, db: sa.Connection, ticket: str) -> Ticket | None:
        if parts := _TICKET.fullmatch(ticket):
            name = hashed(ticket)
            found = self.people.store.state.records.select(db, parts["person"], self.kind, name)
            if found and (person := self.people.admitted(db, parts["person"])):
                return Ticket(person, name, found[name])
        return None

    def of(self, person: str) -> Records:
        return self.people.store.records(person, self.kind)
