"""Tries a service out with secrets that are not stored yet, and leaves no mirror behind."""

import asyncio
from dataclasses import dataclass, field, replace

from davenport.config.loading import AccountConfig, Config
from davenport.config.service import ServiceSettings
from davenport.errors import NotConfigured
from davenport.provider import Provider
from davenport.setup.diagnosis import Failure, check, without_mirror
from davenport.topics import Health
from davenport.workspace import Workspace


@dataclass(frozen=True)
class Service:
    provider: Provider
    settings: ServiceSettings
    """With no secret in them."""

    @property
    def account(self) -> AccountConfig:
        return AccountConfig("trial", self.provider.name, self.settings)

    @property
    def entries(self) -> dict[str, str]:
        """The names of its keyring entries, by setting."""
        fields = self.settings.secret_fields()
        return {name: self.settings.keyring_entry(self.provider.name, name) for name in fields}


@dataclass
class Trial:
    """It stands in for the keyring, and so learns which other secrets a provider wants."""

    config: Config
    held: dict[str, str] = field(default_factory=dict, repr=False)
    sought: set[str] = field(default_factory=set)

    def read(self, name: str) -> str | None:
        self.sought.add(name)
        return self.held.get(name)

    def write(self, name: str, secret: str) -> bool:
        self.held[name] = secret
        return True

    def hold(self, service: Service, name: str, secret: str) -> None:
        self.held[service.entries[name]] = secret

    def further_secrets(self, service: Service) -> list[str]:
        """The settings, beyond the login's, that the last run looked for."""
        login = (service.settings.password_field, service.settings.token_field)
        return [
            name
            for name, entry in service.entries.items()
            if entry in self.sought and name not in login and not name.startswith("oauth_")
        ]

    def run(self, service: Service) -> Health | Failure:
        async def run() -> Health | Failure:
            workspace = self._workspace(service)
            try:
                return await check(workspace, service.provider, service.account)
            finally:
                await workspace.close()

        self.sought.clear()
        return asyncio.run(run())

    def missing_extra(self, service: Service) -> str:
        """What to install for this service, if anything. It does no I/O."""

        async def connect() -> None:
            workspace = self._workspace(service)
            workspace.link(service.provider, service.account.name)
            await workspace.close()

        try:
            asyncio.run(connect())
        except NotConfigured as error:
            return str(error)
        return ""

    def _workspace(self, service: Service) -> Workspace:
        workspace = Workspace(replace(without_mirror(self.config), accounts=[service.account]))
        workspace.keychain = self
        return workspace
