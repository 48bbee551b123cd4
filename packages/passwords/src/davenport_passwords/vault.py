"""One account's vault as tools see it: everything here only reads."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from davenport import Account, NotFound, fold
from davenport.topics import Health
from davenport_passwords.folders import Tree
from davenport_passwords.index import Index
from davenport_passwords.listing import fetch_projected
from davenport_passwords.metadata import ROOT, Folder, Metadata, Tag
from davenport_passwords.session import Session
from davenport_passwords.settings import VaultSettings


@dataclass(frozen=True)
class Found:
    entries: Iterable[Metadata]
    tags: Mapping[str, Tag]


class Vault:
    def __init__(self, account: Account[VaultSettings], session: Session) -> None:
        self.key = account.key
        self._session = session
        self._live = Index(session, trashed=False)
        self._trash = Index(session, trashed=True)
        account.on_close(self._live.check.close)
        account.on_close(self._trash.check.close)

    async def health(self) -> Health:
        """Signs in and, if need be, unlocks. It reads no entry."""
        keychain = await self._session.keychain()
        return Health(capabilities=["end-to-end encryption"] if keychain.current else [])

    async def search(self, query: str) -> Found:
        snapshot, wanted = await self._live.check(), fold(query.strip())
        return Found([e for e in snapshot.entries if wanted in e.searched], snapshot.tags)

    async def list(self, folder: str = "", tag: str = "", *, trashed: bool = False) -> Found:
        index = self._trash if trashed else self._live
        snapshot, folder_id = await asyncio.gather(index.check(), self._folder_id(folder))
        entries = [entry for entry in snapshot.entries if folder_id in (None, entry.folder)]
        if tag:
            wanted = {known.id for known in snapshot.tags.values() if known.is_called(tag)}
            if not wanted:
                raise NotFound("The vault has no such tag. passwords_list_tags lists them.")
            entries = [entry for entry in entries if not wanted.isdisjoint(entry.tags)]
        return Found(entries, snapshot.tags)

    async def tree(self) -> Tree:
        return Tree(await fetch_projected(self._session, "folder", Folder.of))

    async def _folder_id(self, name: str) -> str | None:
        if not name:
            return None
        tree = await self.tree()
        folder_id = tree.resolve(name)
        if folder_id != ROOT and folder_id not in tree.folders:
            await self._session.read("folder/show", {"id": folder_id, "details": "id"})
        return folder_id
