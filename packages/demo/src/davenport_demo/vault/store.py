"""One user's passwords, folders, tags and settings. Every write adds a revision."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from davenport_demo.vault.messages import not_found

ROOT = "00000000-0000-0000-0000-000000000000"
KINDS = ("password", "folder", "tag")
PLACE = {"password": "folder", "folder": "parent"}
"""The field that names the folder which an item is in."""

DEFAULT_SETTINGS: dict[str, Any] = {
    "user.password.generator.strength": 1,
    "user.password.generator.numbers": False,
    "user.password.generator.special": False,
    "user.password.security.duplicates": True,
    "user.password.security.age": 0,
    "user.password.security.hash": 40,
    "user.mail.security": True,
    "user.mail.shares": False,
    "user.notification.security": True,
    "user.notification.shares": True,
    "user.notification.errors": True,
    "user.notification.admin": True,
    "user.sharing.editable": True,
    "user.sharing.resharing": True,
    "user.session.lifetime": 600,
    "user.encryption.sse": 0,
    "user.encryption.cse": 0,
}

Revision = dict[str, Any]


@dataclass
class World:
    """What all users of a server have in common."""

    breached: set[str] = field(default_factory=set)
    """SHA-1 hashes."""
    shares: dict[str, Share] = field(default_factory=dict)
    seconds_ahead: float = 0

    def now(self) -> int:
        return int(time.time() + self.seconds_ahead)


@dataclass(eq=False)
class Item:
    kind: str
    id: str = field(default_factory=lambda: str(uuid4()))
    revisions: list[Revision] = field(default_factory=list)
    suspended: bool = False
    """Unlisted, because a folder above it was trashed."""
    tags: list[Item] = field(default_factory=list)
    received: Share | None = None
    given: list[Share] = field(default_factory=list)

    def __getitem__(self, name: str) -> Any:
        return self.revisions[-1][name]

    @property
    def is_shared(self) -> bool:
        return bool(self.received or self.given)

    @property
    def editable(self) -> bool:
        return not self.received or self.received.editable


@dataclass(eq=False)
class Share:
    owner: Store
    receiver: Store
    source: Item
    editable: bool
    shareable: bool
    created: int
    client: str
    id: str = field(default_factory=lambda: str(uuid4()))
    copy: Item | None = None
    source_changed: bool = True
    copy_changed: bool = False
    revoked: bool = False


class Store:
    def __init__(self, user: str, world: World) -> None:
        self.user = user
        self.world = world
        self.items: dict[str, Item] = {}
        self.settings = dict(DEFAULT_SETTINGS)
        self.salts: list[str] = []
        """Those of the challenge. An account that has one is encrypted."""
        self.solution = ""
        self.wrong_solutions = 0
        self.keychains: dict[str, str] = {}
        self._with_hash: defaultdict[str, set[Item]] = defaultdict(set)
        self._root = Item("folder", ROOT)
        plain = {"cseKey": "", "cseType": "none", "sseType": "SSEv1r2"}
        flags = {"hidden": False, "trashed": False, "favorite": False}
        home = {"id": ROOT, "label": "Home", "parent": ROOT, "client": "CLIENT::SYSTEM"}
        times = dict.fromkeys(("created", "updated", "edited"), world.now())
        self._root.revisions.append(home | times | plain | flags)

    def find(self, kind: str, item_id: str) -> Item | None:
        item = self._root if item_id == ROOT else self.items.get(item_id)
        return item if item and item.kind == kind else None

    def get(self, kind: str, item_id: str) -> Item:
        if item := self.find(kind, item_id):
            return item
        raise not_found()

    def all(self, kind: str) -> list[Item]:
        return [item for _, item in sorted(self.items.items()) if item.kind == kind]

    def children(self, folder: Item, kind: str) -> list[Item]:
        return [item for item in self.all(kind) if item[PLACE[kind]] == folder.id]

    def descendants(self, folder: Item, *, into_trash: bool = True) -> Iterator[Item]:
        waiting, seen = [folder], {folder}
        while waiting:
            parent = waiting.pop()
            for item in (*self.children(parent, "password"), *self.children(parent, "folder")):
                if item not in seen and (into_trash or not item["trashed"]):
                    seen.add(item)
                    yield item
                    if item.kind == "folder":
                        waiting.append(item)

    def revise(self, item: Item, client: str, fields: Revision) -> None:
        """Add a revision: the current one, if any, with these fields changed."""
        now = self.world.now()
        current = item.revisions[-1] if item.revisions else {"trashed": False}
        stamp = {"id": str(uuid4()), "created": now, "updated": now, "client": client}
        item.revisions.append(current | fields | stamp)
        self.items[item.id] = item
        if item.kind == "password":
            self.assess(item)

    def assess(self, password: Item) -> None:
        """Set the security status. Like the daily check, this makes no new revision."""
        digest, days = password["hash"], self.settings["user.password.security.age"]
        twins = {
            other
            for other in self._with_hash[digest] - {password}
            if other["hash"] == digest and other.id in self.items
        }
        self._with_hash[digest].add(password)
        if not digest:
            status, code = 3, "NOT_CHECKED"
        elif any(known.startswith(digest) for known in self.world.breached):
            status, code = 2, "BREACHED"
        elif twins:
            status, code = 1, "DUPLICATE"
        elif days and password["edited"] < self.world.now() - days * 86400:
            status, code = 1, "OUTDATED"
        else:
            status, code = 0, "GOOD"
        for item in (password, *twins) if code == "DUPLICATE" else (password,):
            item.revisions[-1] |= {"status": status, "statusCode": code}
