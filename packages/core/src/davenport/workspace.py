"""One person's accounts and stores, each opened on first use."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from davenport.account import Account
from davenport.config import keychain
from davenport.config.keychain import Keychain
from davenport.confirm.revealed import Revealed
from davenport.errors import NotConfigured
from davenport.storage.files import Files, FolderFiles
from davenport.storage.key import Key, load_key
from davenport.storage.leases import FileLeases, Leases, ProcessLeases
from davenport.storage.records import Records

if TYPE_CHECKING:
    from davenport.config.loading import Config
    from davenport.confirm.approvals import Approvals
    from davenport.provider import Connection, Provider
    from davenport.storage.state import State


@dataclass(frozen=True)
class Link:
    provider: Provider
    account: Account[Any]
    connection: Connection[Any, Any]


class Workspace:
    """The person at this machine. Hosted mode has a subclass for each person who signs in."""

    hosted = False
    person = "local"
    """Scopes everything in the state database."""
    keychain: Keychain = keychain
    mirror_cache_kilobytes = 16_000

    def __init__(self, config: Config) -> None:
        self.config = config
        self._links: dict[tuple[str, str], Link] = {}
        self._retiring: set[asyncio.Task[None]] = set()
        self._memory_leases: defaultdict[str, Leases] = defaultdict(ProcessLeases)
        self._key: Key | None = None
        self._state: State | None = None
        self._opening = asyncio.Lock()
        self.applying: set[asyncio.Task[Any]] = set()
        """Writes under way. They outlive their call, and closing waits for them."""
        self.lingering: set[asyncio.Task[Any]] = set()
        """What a call leaves to finish by itself, such as emptying the clipboard later."""

    def link(self, provider: Provider, name: str) -> Link:
        link = self._links.get((provider.name, name))
        if link and link.account.lost_its_mirror:
            self._retire(link)
            link = None
        if link is None:
            link = self._links[provider.name, name] = self._connect(provider, name)
        return link

    async def key(self) -> Key:
        if self._key is None:
            given = self.config.general.key
            text = given.get_secret_value() if given else None
            self._key = await asyncio.to_thread(load_key, self.config.home, text)
        return self._key

    async def state(self) -> State:
        async with self._opening:
            if self._state is None:
                self._state = await asyncio.to_thread(self._open_state, await self.key())
        return self._state

    def has_state(self) -> bool:
        config = self.config
        return bool(self._state or config.general.database_url or config.home.state_file.exists())

    def records(self, kind: str) -> Records:
        return Records(self.state, self.person, kind, self.has_state)

    def leases(self, account: str) -> Leases:
        return FileLeases(self.config.home.locks, account)

    def mirror_leases(self, account: str) -> Leases:
        if self.mirror_folder is None:
            return self._memory_leases[account]
        return FileLeases(self.config.home.locks, f"{account}-mirror")

    @property
    def mirror_folder(self) -> Path | None:
        return None if self.config.general.mirror == "memory" else self.config.home.mirrors

    @cached_property
    def files(self) -> Files:
        folder = self.config.general.files_dir or self.config.home.state / "files"
        return FolderFiles(self.records("staged"), folder.absolute())

    @cached_property
    def approvals(self) -> Approvals:
        from davenport.confirm.loopback import LoopbackApprovals

        return LoopbackApprovals()

    @cached_property
    def revealed(self) -> Revealed:
        return Revealed(self)

    async def finish_writes(self) -> None:
        await asyncio.gather(*self.applying, return_exceptions=True)

    async def close(self) -> None:
        """If it is cancelled, the writes under way are given up and the rest is still closed."""
        try:
            await self.finish_writes()
        finally:
            await self._close_all()

    async def _close_all(self) -> None:
        while self._links:
            self._retire(self._links.popitem()[1])
        await asyncio.gather(*self._retiring, return_exceptions=True)
        if "approvals" in vars(self):
            await self.approvals.close()
        if self._state:
            self._state.close()

    def _open_state(self, key: Key) -> State:
        from davenport.storage.state import State

        url = self.config.general.database_url
        return State.open(url.get_secret_value() if url else self.config.home.state_file, key)

    def _connect(self, provider: Provider, name: str) -> Link:
        account: Account[Any] = Account(self, provider, self.config.account(provider.name, name))
        try:
            return Link(provider, account, provider.connect(account))
        except ModuleNotFoundError as error:
            raise missing_extra(provider.name, error) from None

    def _retire(self, link: Link) -> None:
        task = asyncio.create_task(link.account.close())
        self._retiring.add(task)
        task.add_done_callback(self._retiring.discard)


def missing_extra(extra: str, error: ModuleNotFoundError) -> NotConfigured:
    return NotConfigured(
        f"The `{extra}` extra is not installed ({error.name} is missing). Install Davenport again "
        f"with it; in a checkout: pip install '.[{extra}]'"
    )
