"""One account's vault as tools see it: nothing here can change it."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

from davenport import Account, Forbidden, NotFound, fold, topics
from davenport_passwords import audit, clipboard
from davenport_passwords.encryption import Undecryptable
from davenport_passwords.folders import Tree
from davenport_passwords.index import WHOLE, Index
from davenport_passwords.listing import fetch, fetch_projected
from davenport_passwords.metadata import NO_SUCH_TAG, ROOT, Folder, Metadata, Tag, as_id
from davenport_passwords.session import Row, Session, readable
from davenport_passwords.settings import VaultSettings
from davenport_passwords.stored import NOUN, Kind, Stored


@dataclass(frozen=True)
class Found:
    entries: Iterable[Metadata]
    tags: Mapping[str, Tag]


class Vault:
    def __init__(self, account: Account[VaultSettings], session: Session) -> None:
        self.key = account.key
        self.to_clipboard = None if account.hosted else partial(clipboard.hold, account)
        self.dictations = account.records("dictations")
        self._session = session
        self._live = Index(session, trashed=False)
        self._trash = Index(session, trashed=True)
        account.on_close(self._live.check.close)
        account.on_close(self._trash.check.close)

    async def health(self) -> topics.Health:
        return topics.Health(["end-to-end encryption"] if await self.is_encrypted() else [])

    async def is_encrypted(self) -> bool:
        """Signs in and, if need be, unlocks. It reads no entry."""
        return bool((await self._session.keychain()).current)

    async def search(self, query: str) -> Found:
        snapshot, wanted = await self._live.check(), fold(query.strip())
        return Found([e for e in snapshot.entries if wanted in e.searched], snapshot.tags)

    async def entries(self, folder: str = "", tag: str = "", *, trashed: bool = False) -> Found:
        index = self._trash if trashed else self._live
        snapshot, folder_id = await asyncio.gather(index.check(), self._existing_folder(folder))
        entries = [entry for entry in snapshot.entries if folder_id in (None, entry.folder)]
        if tag:
            wanted = {known.id for known in snapshot.tags.values() if known.is_called(tag)}
            if not wanted:
                raise NotFound(NO_SUCH_TAG)
            entries = [entry for entry in entries if not wanted.isdisjoint(entry.tags)]
        return Found(entries, snapshot.tags)

    async def audit(self, old_before: int) -> list[audit.Checked]:
        """A status changes without a new revision, so this cannot come from the index."""
        samples = await fetch_projected(self._session, "password", audit.Sample.of, details=WHOLE)
        return audit.check(samples, old_before)

    async def tags(self) -> list[Tag]:
        return await fetch_projected(self._session, "tag", Tag.of)

    async def trashed_tags_on(self, entry_id: str) -> frozenset[str]:
        """An entry does not show these, and loses them when its tags are written without them."""
        rows = await fetch(self._session, "tag", "password-ids", trashed=True)
        return frozenset(row["id"] for row in rows if entry_id in row["passwords"])

    async def tree(self, *, trashed: bool = False) -> Tree:
        return Tree(await fetch_projected(self._session, "folder", Folder.of, trashed=trashed))

    async def folder_id(self, name: str) -> str:
        return as_id(name) or (await self.tree()).resolve(name)

    async def ancestry(self, folder_id: str) -> list[Folder]:
        """A folder and those above it, below the root, also where they are hidden or trashed."""
        found: dict[str, Folder] = {}
        listed = {} if folder_id == ROOT else (await self.tree()).folders
        while folder_id != ROOT and folder_id not in found:
            try:
                folder = listed.get(folder_id) or Folder.of(
                    (await self.get("folder", folder_id)).row
                )
            except NotFound:
                break
            found[folder_id], folder_id = folder, folder.parent
        return list(found.values())

    async def get(self, kind: Kind, item_id: str, details: str = WHOLE) -> Stored:
        if not (known_form := as_id(item_id)):
            raise NotFound(f"That is not the id of a {NOUN[kind]}. List or search for it.")
        row = await self._session.read(f"{kind}/show", {"id": known_form, "details": details})
        return await self._opened(kind, row)

    async def revision(self, item: Stored, revision: str) -> Stored | None:
        """Of an item that was fetched with its `revisions`."""
        row = next((row for row in item["revisions"] if row["id"] == revision), None)
        return await self._opened(item.kind, row) if row else None

    async def edited_at(self, kind: Kind, second: int) -> list[Stored]:
        query = {"criteria": {"edited": second}, "details": WHOLE}
        rows = await self._session.read(f"{kind}/find", query)
        return [await self._opened(kind, row) for row in rows]

    async def _opened(self, kind: Kind, row: Row) -> Stored:
        try:
            return Stored(kind, readable(row, await self._session.keychain_for([row])))
        except Undecryptable:
            raise Forbidden(
                f"That {NOUN[kind]} cannot be decrypted with the vault's keys. The person can roll "
                "it back to an earlier revision in the Passwords app."
            ) from None

    async def _existing_folder(self, name: str) -> str | None:
        if not name:
            return None
        folder_id = await self.folder_id(name)
        if as_id(name):
            await self._session.read("folder/show", {"id": folder_id, "details": "id"})
        return folder_id
