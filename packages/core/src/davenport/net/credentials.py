"""Where an account's secret comes from: its settings, or else the keyring."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from davenport.config import keychain
from davenport.errors import NotConfigured

if TYPE_CHECKING:
    from davenport.config.service import ServiceSettings
    from davenport.provider import Provider


@dataclass(frozen=True)
class Credential:
    login: str
    secret: str = field(repr=False)
    bearer: bool = False
    """The secret is a token: Bearer for HTTP, XOAUTH2 for IMAP."""


class Credentials:
    def __init__(self, provider: Provider, settings: ServiceSettings, *, keyring: bool) -> None:
        self._provider = provider
        self._settings = settings
        self._keyring = keyring
        self._current: Credential | None = None

    async def current(self) -> Credential:
        return self._current or await self.renew()

    async def renew(self) -> Credential:
        """Look again, since the person may have stored a new secret while the server runs."""
        self._current = await self._find()
        return self._current

    async def secret(self, name: str) -> str | None:
        if given := getattr(self._settings, name):
            return str(given.get_secret_value())
        if not self._keyring:
            return None
        settings = self._settings
        entry = keychain.entry_name(self._provider.name, settings.login, settings.endpoint, name)
        return await asyncio.to_thread(keychain.read, entry)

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
