"""Keeps an OAuth grant alive: a fresh access token in memory, the newest refresh token in store."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from davenport.errors import NotConfigured
from davenport.net.credentials import Credential
from davenport.net.oauth import OAuthClient, Tokens
from davenport.net.tls import https_context

if TYPE_CHECKING:
    from davenport.config.service import ServiceSettings
    from davenport.workspace import Workspace

log = logging.getLogger(__name__)

_EARLY_SECONDS = 60
_POLL_SECONDS = 0.02
_REFRESH_TOKEN = "oauth_refresh_token"


class Grant:
    def __init__(
        self,
        workspace: Workspace,
        provider: str,
        settings: ServiceSettings,
        secret: Callable[[str], Awaitable[str | None]],
    ) -> None:
        self._workspace = workspace
        self._settings = settings
        self._secret = secret
        self._entry = settings.keyring_entry(provider, _REFRESH_TOKEN)
        self._current = Credential(settings.login, "", bearer=True, grant=settings.grant)
        self._good_until = 0.0  # By the wall clock, which goes on while a laptop sleeps.
        self._renewal: asyncio.Task[Credential] | None = None

    async def current(self) -> Credential:
        if time.time() < self._good_until:
            return self._current
        if not self._renewal or self._renewal.done():
            self._renewal = asyncio.create_task(self._renew())
            # Once the authority has rotated the refresh token, the new one must not be lost to
            # a cancelled call or a closing server.
            self._workspace.applying.add(self._renewal)
            self._renewal.add_done_callback(self._workspace.applying.discard)
        return await asyncio.shield(self._renewal)

    def discard(self, credential: Credential) -> None:
        if credential == self._current:
            self._good_until = 0

    async def _renew(self) -> Credential:
        # Services and processes share the refresh token, and some authorities take each just once.
        leases = self._workspace.leases(self._settings.grant)
        while not (turn := await leases.acquire("renewal")):
            await asyncio.sleep(_POLL_SECONDS)
        try:
            asked = time.time()
            tokens = await self._exchange()
        finally:
            await turn.release()
        self._current = replace(
            self._current, secret=tokens.access, serial=self._current.serial + 1
        )
        self._good_until = asked + max(tokens.seconds - _EARLY_SECONDS, tokens.seconds / 2)
        return self._current

    async def _exchange(self) -> Tokens:
        settings, workspace = self._settings, self._workspace
        if not (stored := await self._secret(_REFRESH_TOKEN)):
            raise NotConfigured(
                "The account has no OAuth sign-in. Ask the person to run `davenport setup` in a "
                "terminal."
            )
        client = OAuthClient(
            settings.oauth_token_url or "",
            settings.oauth_client_id,
            await self._secret("oauth_client_secret"),
            await asyncio.to_thread(https_context, workspace.config.general.ca_file),
        )
        if settings.oauth_refresh_token:
            return await self._refresh_given(client, stored)
        tokens = await client.refresh(stored)
        rotated = tokens.refresh not in ("", stored)
        write = workspace.keychain.write
        if rotated and not await asyncio.to_thread(write, self._entry, tokens.refresh):
            log.warning("The keyring did not take a new refresh token")
        return tokens

    async def _refresh_given(self, client: OAuthClient, given: str) -> Tokens:
        """A variable or a secret file is not ours to change, so its successor is sealed state."""
        successors = self._workspace.records(f"{self._settings.grant}:refresh")
        name = (await self._workspace.key()).sign("refresh", given)
        newest = await successors.get(name) or given
        tokens = await client.refresh(newest)
        if tokens.refresh not in ("", newest):
            await successors.put(name, tokens.refresh)
        return tokens
