"""Where an account's secret comes from: its settings, an OAuth grant, or else the keyring."""

import asyncio
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from davenport.errors import NotConfigured

if TYPE_CHECKING:
    from davenport.config.service import ServiceSettings
    from davenport.net.grants import Grant
    from davenport.provider import Provider
    from davenport.workspace import Workspace


@dataclass(frozen=True)
class Credential:
    login: str
    secret: str = field(repr=False)
    bearer: bool = False
    """The secret is a token: Bearer for HTTP, XOAUTH2 for IMAP."""
    grant: str = ""
    """Names the OAuth grant that issued the token, and that can issue the next."""
    serial: int = 0
    """Counts the grant's renewals, since an authority may issue the same token again."""


class Credentials:
    def __init__(self, workspace: Workspace, provider: Provider, settings: ServiceSettings) -> None:
        self._workspace = workspace
        self._provider = provider
        self._settings = settings
        self._current: Credential | None = None

    async def current(self) -> Credential:
        if self._grant:
            return await self._grant.current()
        return self._current or await self.renew()

    async def renew(self) -> Credential:
        """Look again, since the person may have stored a new secret while the server runs."""
        if self._grant:
            return await self.current()
        self._current = await self._find()
        return self._current

    def expire(self, credential: Credential) -> None:
        """The server no longer takes this token, whatever its stated lifetime."""
        if self._grant:
            self._grant.discard(credential)

    async def secret(self, name: str) -> str | None:
        if given := getattr(self._settings, name):
            return str(given.get_secret_value())
        if self._workspace.hosted:
            return None
        entry = self._settings.keyring_entry(self._provider.name, name)
        return await asyncio.to_thread(self._workspace.keychain.read, entry)

    @cached_property
    def _grant(self) -> Grant | None:
        settings = self._settings
        if not settings.grant or getattr(settings, settings.password_field):
            return None
        from davenport.net.grants import Grant

        return Grant(self._workspace, self._provider.name, settings, self.secret)

    async def _find(self) -> Credential:
        settings = self._settings
        if settings.login:
            if password := await self.secret(settings.password_field):
                return Credential(settings.login, password)
        elif settings.token_field and (token := await self.secret(settings.token_field)):
            return Credential("", token, bearer=True)
        variables = settings.variables(self._provider.prefix)
        raise NotConfigured(
            f"The {self._provider.name} account has no login and password. Ask the person to run "
            f"`davenport setup` in a terminal, or to set {variables}."
        )
