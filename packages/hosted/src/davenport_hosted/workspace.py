"""One signed-in person's Workspace, on what the deployment shares."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from davenport.config.loading import Config
from davenport.errors import Unreachable
from davenport.provider import Provider
from davenport.storage.key import Key
from davenport.storage.leases import FileLeases, Leases
from davenport.storage.state import State
from davenport.workspace import Link, Workspace
from davenport_hosted.approvals import StoredApprovals
from davenport_hosted.files import LinkedFiles
from davenport_hosted.leases import AdvisoryLocks, ReplicaLeases
from davenport_hosted.people import Person
from davenport_hosted.services import Service, is_vault
from davenport_hosted.store import Store


@dataclass(frozen=True)
class Shared:
    """What every workspace is built on. Nothing in it is one person's."""

    config: Config
    origin: str
    services: Mapping[str, Service]
    store: Store
    locks: AdvisoryLocks | None
    """None on one machine, where files serve as locks."""

    @property
    def first_service(self) -> Service:
        """The one that signing in is checked against."""
        return next(iter(self.services.values()))

    @property
    def people_folder(self) -> Path:
        return self.config.home.cache / "people"

    def config_of(self, person: Person) -> Config:
        accounts = [
            service.account(person.address, person.logins[name])
            for name, service in self.services.items()
            if name in person.logins
        ]
        accounts += [account for account in self.config.accounts if not account.settings]
        zone = person.timezone or self.config.timezone.key
        general = self.config.general.model_copy(update={"timezone": zone, "email": ()})
        # Core notes refused logins in the state folder. Each sign-in starts with a clean one.
        notes = self.people_folder / person.id / f"notes-{person.signed_in:.3f}"
        home = replace(self.config.home, state=notes)
        return replace(self.config, home=home, general=general, accounts=accounts)


class PersonWorkspace(Workspace):
    hosted = True
    mirror_cache_kilobytes = 2_500

    def __init__(self, shared: Shared, person: str, config: Config) -> None:
        super().__init__(config)
        self.person = person
        self._shared = shared
        self._closed = False

    def link(self, provider: Provider, name: str) -> Link:
        if self._closed:
            raise Unreachable("The person's sign-in changed during this call. Try again.")
        return super().link(provider, name)

    async def key(self) -> Key:
        """Their own, so no mirror, signature or fingerprint of theirs suits anyone else."""
        return Key(self._shared.store.key.derive(f"person:{self.person}"))

    async def state(self) -> State:
        return self._shared.store.state

    def has_state(self) -> bool:
        return True

    def leases(self, account: str) -> Leases:
        if self._shared.locks:
            return ReplicaLeases(self._shared.locks, account)
        return FileLeases(self._shared.config.home.locks, account)

    def mirror_leases(self, account: str) -> Leases:
        folder = self.mirror_folder
        return FileLeases(folder, f"lease-{account}") if folder else super().mirror_leases(account)

    @property
    def mirror_folder(self) -> Path | None:
        return super().mirror_folder and self._shared.people_folder / self.person / "mirror"

    @cached_property
    def files(self) -> LinkedFiles:
        return LinkedFiles(self._shared.store, self.person, self._shared.origin)

    @cached_property
    def approvals(self) -> StoredApprovals:
        vaults = [
            account.key
            for name, service in self._shared.services.items()
            if is_vault(service.provider)
            for account in self.config.accounts_of(name)
        ]
        return StoredApprovals(self._shared.store, self.person, self._shared.origin, vaults)

    async def close(self) -> None:
        await self.finish_writes()
        self._closed = True
        await super().close()
