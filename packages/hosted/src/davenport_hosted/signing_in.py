"""Proves who someone is by logging in to the operator's servers with what they typed.

An attempt runs in a workspace of its own that is thrown away, so a stranger's wrong password leaves
no note of refusal that could bar the person's stored one.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from davenport.errors import AuthFailed, DavenportError, Forbidden, Unreachable
from davenport.topics import STATUS
from davenport_hosted.limits import Allowance, Attempts
from davenport_hosted.people import People, Person
from davenport_hosted.roster import normal_address
from davenport_hosted.services import Login, Service
from davenport_hosted.store import EVERYONE
from davenport_hosted.workspace import PersonWorkspace, Shared

FAILURES_PER_ADDRESS = 5
FAILURES_PER_NETWORK = 30
WINDOW_SECONDS = 15 * 60
REFUSAL_SECONDS = 2.0
"""About what mail servers take to refuse, so that speed says little about who is on the list."""
_PROBE_SECONDS = 20


class Throttled(Forbidden):
    pass


class SigningIn:
    def __init__(self, shared: Shared, people: People) -> None:
        self._shared = shared
        self._people = people
        slots = shared.store.records(EVERYONE, "sign-ins")
        self._by_address = Attempts(slots, FAILURES_PER_ADDRESS, WINDOW_SECONDS)
        self._by_network = Allowance(FAILURES_PER_NETWORK, WINDOW_SECONDS / FAILURES_PER_NETWORK)

    async def sign_in(self, typed: str, password: str, extras: Login, network: str) -> str:
        """The person's id. The first service decides, and only it gets the `extras`.

        The others take the password if they can.
        """
        address = normal_address(typed)
        id = self._shared.store.hash(address)
        first, *others = self._shared.services.values()
        async with self._attempt(id, network):
            # To some servers an empty password asks for an anonymous login, which succeeds.
            if address not in self._people.roster or not password.strip():
                raise AuthFailed
            logins: dict[str, Login] = {first.name: {**extras, **first.login(address, password)}}
            await self._probe(id, address, first, logins[first.name])
        known = await self._people.get(id)
        stored = known.logins if known else {}
        others = [each for each in others if not (known and each.name in known.disconnected)]
        found = await asyncio.gather(
            *(self._also(id, address, password, service, stored) for service in others)
        )
        logins |= {s.name: login for s, login in zip(others, found, strict=True) if login}
        await self._people.sign_in(id, address, logins)
        return id

    async def connect(self, person: Person, service: Service, login: Login, network: str) -> None:
        """Give one service a login of its own."""
        async with self._attempt(f"{person.id}-{service.name}", network):
            await self._probe(person.id, person.address, service, login)
        await self._people.sign_in(person.id, person.address, {service.name: login})

    async def _also(
        self, id: str, address: str, password: str, service: Service, stored: Mapping[str, Login]
    ) -> Login | None:
        old = stored.get(service.name, {})
        if old.get(service.settings.login_field, address) != address:
            return None  # They connected it under another name.
        login = {**old, **service.login(address, password)}
        try:
            await self._probe(id, address, service, login)
        except Unreachable:
            return None if old else login
        except DavenportError:
            return None
        return login

    @asynccontextmanager
    async def _attempt(self, name: str, network: str) -> AsyncIterator[None]:
        """Any failure counts against the network, and all but an outage against the name."""
        started = time.monotonic()
        if not self._by_network.take(network) or not (slot := await self._by_address.begin(name)):
            raise Throttled("There were too many failed attempts. Try again in 15 minutes.")
        try:
            yield
        except AuthFailed:
            await asyncio.sleep(started + REFUSAL_SECONDS - time.monotonic())
            raise
        except Unreachable:
            await self._by_address.forgive(slot)
            raise
        self._by_network.refund(network)
        await self._by_address.forgive(slot)

    async def _probe(self, id: str, address: str, service: Service, login: Login) -> None:
        """Raises unless the server accepted this login just now."""
        status = next((a for a in service.provider.answering if a.topic == STATUS), None)
        if status is None:
            raise Forbidden(f"The {service.name} provider cannot check a login.")
        base, account = self._shared.config, service.account(address, login)
        with TemporaryDirectory(prefix="davenport-") as notes:
            config = replace(
                base,
                home=replace(base.home, state=Path(notes)),
                general=base.general.model_copy(update={"mirror": "memory"}),
                accounts=[account],
            )
            workspace = PersonWorkspace(self._shared, id, config)
            try:
                async with asyncio.timeout(_PROBE_SECONDS):
                    link = workspace.link(service.provider, account.name)
                    await status.function(link.connection.reader, None)
            except TimeoutError:
                raise Unreachable(f"{service.host} did not answer in time.") from None
            finally:
                await workspace.close()
