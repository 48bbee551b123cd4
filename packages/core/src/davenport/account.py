"""What core lends a provider for one account: credentials, HTTP, a mirror, locks and tasks."""

import asyncio
import contextvars
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast
from zoneinfo import ZoneInfo

from davenport.config.service import ServiceSettings
from davenport.errors import DavenportError
from davenport.net.credentials import Credential, Credentials
from davenport.net.logins import Logins
from davenport.storage.leases import Leases
from davenport.storage.records import Records

if TYPE_CHECKING:
    import ssl

    from davenport.config.loading import AccountConfig
    from davenport.net.http import Http, Response
    from davenport.provider import Provider
    from davenport.storage.mirror import Mirror
    from davenport.workspace import Workspace


log = logging.getLogger(__name__)


class Account[S: ServiceSettings]:
    """Everything that it hands out is opened on first use and closed with it."""

    def __init__(self, workspace: Workspace, provider: Provider, config: AccountConfig) -> None:
        self.name = config.name
        self.key = config.key
        """A hash of service, host and login: the seed for this account's ids."""
        self.settings = cast(S, config.settings)
        self.addresses = config.addresses
        """The person's own addresses in lower case, as far as the settings tell them."""
        self.read_only = config.read_only
        self.hosted = workspace.hosted
        self.cache_folder = workspace.config.home.cache
        """For what is not personal, such as a model."""
        self.recall_model = workspace.config.general.recall_model
        """The embedding model that the person chose for search by meaning, if they did."""
        self._workspace = workspace
        self._credentials = Credentials(workspace, provider, self.settings)
        self._logins = Logins(workspace, self.key, self._credentials)
        self._mirrors: list[Mirror] = []
        self._tasks: set[asyncio.Task[Any]] = set()
        self._closing = AsyncExitStack()

    @property
    def timezone(self) -> ZoneInfo:
        return self._workspace.config.timezone

    @cached_property
    def leases(self) -> Leases:
        """Locks shared with every other process, and replica, that serves this account."""
        return self._workspace.leases(self.key)

    @property
    def mirror_leases(self) -> Leases:
        """Locks shared with just the processes that share this account's mirror."""
        return self._workspace.mirror_leases(self.key)

    def records(self, kind: str) -> Records:
        """Lasting, sealed state of this account, such as its rules."""
        return self._workspace.records(f"{self.key}:{kind}")

    async def sign_in[T](self, attempt: Callable[[Credential], Awaitable[T]]) -> T:
        """Run something that presents the credential, and raises AuthFailed if it is refused.

        A refusal is remembered, so that retries cannot lock the account.
        """
        return await self._logins.sign_in(attempt)

    async def secret(self, field: str) -> str | None:
        """Another secret of the settings: from the environment, its file or the keyring."""
        return await self._credentials.secret(field)

    async def fingerprint(self, secret: str) -> str:
        """A keyed hash, by which a secret can be recognised later without being stored."""
        return (await self._workspace.key()).sign("fingerprint", secret)

    def tls_context(self, *, verify: bool = True) -> ssl.SSLContext:
        """For any protocol but HTTP."""
        from davenport.net.tls import tls_context

        return tls_context(self._workspace.config.general.ca_file, verify)

    def http(
        self,
        url: str,
        *,
        verify: bool = True,
        redirects: bool = False,
        refuses_login: Callable[[Response], bool] = lambda response: response.status == 401,
    ) -> Http:
        """A client that signs in as this account, at the origin of `url` and nowhere else."""
        from davenport.net.http import Http
        from davenport.net.tls import https_context

        tls = partial(https_context, self._workspace.config.general.ca_file, verify)
        client = Http(url, self.sign_in, tls, redirects, refuses_login)
        self.on_close(client.close)
        return client

    def mirror(self, schema: str, *, name: str = "main") -> Mirror:
        """An encrypted cache with these tables. Any change to `schema` starts an empty one."""
        from davenport.storage.mirror import Mirror

        folder, cache = self._workspace.mirror_folder, self._workspace.mirror_cache_kilobytes
        mirror = Mirror(folder, f"{self.key}-{name}", schema, self._workspace.key, cache)
        self._mirrors.append(mirror)
        return mirror

    def spawn[T](self, work: Coroutine[Any, Any, T], *, linger: bool = False) -> asyncio.Task[T]:
        """Run work in the background, apart from the current call, until the account closes.

        With `linger`, `davenport call` waits for it before closing.
        """
        task = asyncio.create_task(work, context=contextvars.Context())
        if linger:
            self._workspace.lingering.add(task)
            task.add_done_callback(self._workspace.lingering.discard)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def on_close(self, close: Callable[[], Awaitable[object]]) -> None:
        self._closing.push_async_callback(close)

    @property
    def lost_its_mirror(self) -> bool:
        """If so, what the provider remembers no longer matches it, and core connects anew."""
        return any(mirror.lost for mirror in self._mirrors)

    async def close(self) -> None:
        try:
            await self._stop_tasks()
            await self._closing.aclose()
            await self._stop_tasks()
        finally:
            for mirror in self._mirrors:
                await mirror.close()

    async def _stop_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            level = logging.DEBUG if isinstance(error, DavenportError) else logging.WARNING
            log.log(level, "Background work stopped", exc_info=error)
