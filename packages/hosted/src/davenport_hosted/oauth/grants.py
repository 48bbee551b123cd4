"""A grant is one person's yes to one client. Codes and tokens count only while it stands."""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import sqlalchemy as sa
from mcp.server.auth.provider import AccessToken, TokenError
from mcp.shared.auth import OAuthToken

from davenport.storage.records import Records
from davenport_hosted.people import People, Person
from davenport_hosted.tickets import Tickets, hashed

CODE_SECONDS = 300
ACCESS_SECONDS = 3600
REFRESH_SECONDS = 30 * 86_400

_KIND = "grants"


@dataclass(frozen=True)
class Grant:
    client_id: str
    client_name: str
    destination: str
    scopes: Sequence[str]
    resource: str
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    granted: float = field(default_factory=time.time)


@dataclass(frozen=True)
class Held:
    """A code or token that is live, with all that it stands for."""

    person: Person
    grant: Grant
    value: Mapping[str, Any]


class Access(AccessToken):
    person: Person
    grant: str


class Grants:
    def __init__(self, people: People, resource: str) -> None:
        self.resource = resource
        self.codes = Tickets(people, "codes", CODE_SECONDS)
        self.access_tokens = Tickets(people, "access-tokens", ACCESS_SECONDS)
        self.refresh_tokens = Tickets(people, "refresh-tokens", REFRESH_SECONDS)
        self._store = people.store

    async def begin(self, person: str, grant: Grant, request: Mapping[str, Any]) -> str:
        """The code. The grant lapses with it, unless it is exchanged."""
        await self._grants(person).put(grant.id, asdict(grant), seconds=CODE_SECONDS)
        return await self.codes.issue(person, {"grant": grant.id, "request": request})

    async def held(self, tickets: Tickets, secret: str) -> Held | None:
        def select(db: sa.Connection) -> Held | None:
            if ticket := tickets.select(db, secret):
                id = ticket.value["grant"]
                stored = self._store.state.records.select(db, ticket.person.id, _KIND, id).get(id)
                if stored and stored["resource"] == self.resource:
                    return Held(ticket.person, Grant(**stored), ticket.value)
            return None

        return await self._store.state.read(select)

    async def access(self, token: str) -> Access | None:
        if not (held := await self.held(self.access_tokens, token)):
            return None
        return Access(
            token=token,
            client_id=held.grant.client_id,
            scopes=held.value["scopes"],
            resource=held.grant.resource,
            subject=held.person.id,
            person=held.person,
            grant=held.grant.id,
        )

    async def exchange(self, secret: str, held: Held, scopes: Sequence[str]) -> OAuthToken:
        """Spend a code or a refresh token. Its second use means two holders, and ends the grant."""
        person, grant = held.person.id, held.grant.id
        spent = self._store.records(person, "spent")
        if not await spent.claim(hashed(secret), seconds=REFRESH_SECONDS):
            await self.revoke(person, grant)
            raise TokenError("invalid_grant", "That was used before, so its grant is revoked.")
        if not await self._grants(person).extend(grant, REFRESH_SECONDS):
            raise TokenError("invalid_grant", "The grant was revoked.")
        return OAuthToken(
            access_token=await self.access_tokens.issue(person, {"grant": grant, "scopes": scopes}),
            refresh_token=await self.refresh_tokens.issue(person, {"grant": grant}),
            expires_in=ACCESS_SECONDS,
            scope=" ".join(scopes),
        )

    async def of(self, person: str) -> list[Grant]:
        return [Grant(**stored) for stored in (await self._grants(person).all()).values()]

    async def revoke(self, person: str, grant: str) -> None:
        await self._grants(person).take(grant)

    def _grants(self, person: str) -> Records:
        return self._store.records(person, _KIND)
