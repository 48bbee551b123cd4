"""Writes to one card or calendar object, as steps that core confirms, journals and applies.

A step's record holds what `reversal` needs: where the item was and is, the bytes that were
replaced, and a fingerprint of those that were written.
"""

import uuid
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from davenport import Done, Json, Step
from davenport_dav.collections import Collection, Item, require_writable
from davenport_dav.fingerprint import fingerprint
from davenport_dav.hrefs import version_of
from davenport_dav.service import CALDAV, CARDDAV
from davenport_dav.writer import Writer


@dataclass(eq=False)
class ItemStep(Step[Writer]):
    """`before` and `after` are the item's bytes, and `collection` is where it ends up, or was."""

    outcome: Item | None = field(default=None, init=False, repr=False)

    @property
    def before(self) -> bytes | None:
        return None

    @property
    def after(self) -> bytes | None:
        return None

    def _done(self, item: Item) -> Done:
        self.outcome = item
        return Done([item.id], {"href": item.href, "etag": item.etag})


@dataclass(eq=False)
class Create(ItemStep):
    collection: Collection
    data: bytes = field(repr=False)
    href: str = ""

    def __post_init__(self) -> None:
        require_writable(self.collection)
        self.href = self.href or _new_href(self.collection)

    @property
    def account(self) -> str:
        return self.collection.account

    @property
    def items(self) -> Mapping[str, str]:
        return {}

    @property
    def collections(self) -> Sequence[str]:
        return [self.collection.path]

    @property
    def after(self) -> bytes:
        return self.data

    @property
    def record(self) -> Json:
        return _record("create", self.collection, self.href, written=fingerprint(self.data))

    async def apply(self, writer: Writer) -> Done:
        return self._done(await writer.create(self.collection, self.href, self.data))

    async def look_up(self, writer: Writer) -> Done | None:
        found = await writer.store.live.get(self.collection, self.href)
        return self._done(found) if found else None


class Restore(Create):
    """Brings a deleted item back, with the id that it had."""

    async def apply(self, writer: Writer) -> Done:
        return self._done(await writer.restore(self.collection, self.href, self.data))


@dataclass(eq=False)
class _OnItem(ItemStep):
    """A step on an item that exists: a fresh whole copy, or what an earlier step will leave."""

    source: Item | Replace | Move

    def __post_init__(self) -> None:
        require_writable(self.item.collection)

    @property
    def item(self) -> Item:
        source = self.source
        return source if isinstance(source, Item) else source.outcome or source.expected

    @property
    def collection(self) -> Collection:
        return self.item.collection

    @property
    def account(self) -> str:
        return self.collection.account

    @property
    def items(self) -> Mapping[str, str]:
        return {self.item.id: version_of(self.item.etag)} if isinstance(self.source, Item) else {}

    @property
    def collections(self) -> Sequence[str]:
        return sorted({self.item.collection.path, self.collection.path})

    @property
    def before(self) -> bytes:
        return self.item.data


@dataclass(eq=False)
class Replace(_OnItem):
    data: bytes = field(repr=False)

    @property
    def after(self) -> bytes:
        return self.data

    @property
    def expected(self) -> Item:
        return Item(self.collection, self.item.href, "", self.data)

    @property
    def record(self) -> Json:
        before, written = encoded(self.before), fingerprint(self.data)
        return _record("replace", self.collection, self.item.href, before=before, written=written)

    async def apply(self, writer: Writer) -> Done:
        return self._done(await writer.replace(self.item, self.data))

    async def look_up(self, writer: Writer) -> Done | None:
        found = await writer.store.live.get(self.collection, self.item.href)
        landed = found and fingerprint(found.data) == fingerprint(self.data)
        return self._done(found) if found and landed else None


@dataclass(eq=False)
class Delete(_OnItem):
    """One that `ends_move` reports no id, since the item lives on under another."""

    ends_move: bool = False

    @property
    def record(self) -> Json:
        return _record("delete", self.collection, self.item.href, before=encoded(self.before))

    async def apply(self, writer: Writer) -> Done:
        await writer.delete(self.item)
        return self._done(self.item)

    async def look_up(self, writer: Writer) -> Done | None:
        found = await writer.store.live.get(self.collection, self.item.href)
        return None if found else self._done(self.item)

    def _done(self, item: Item) -> Done:
        done = super()._done(item)
        return replace(done, ids=()) if self.ends_move else done


@dataclass(eq=False)
class Move(_OnItem):
    """To another collection of the same account."""

    destination: Collection
    href: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_writable(self.destination)
        self.href = self.href or _new_href(self.destination)

    @property
    def collection(self) -> Collection:
        return self.destination

    @property
    def items(self) -> Mapping[str, str]:
        """A yes is for this destination, even if its name comes to mean another."""
        return {self.item.id: f"{super().items.get(self.item.id, '')} to {self.destination.id}"}

    @property
    def after(self) -> bytes:
        return self.item.data

    @property
    def expected(self) -> Item:
        return Item(self.destination, self.href, "", self.item.data)

    @property
    def record(self) -> Json:
        origin = {"collection": self.item.collection.id, "href": self.item.href}
        written = fingerprint(self.item.data)
        return _record("move", self.destination, self.href, origin=origin, written=written)

    async def apply(self, writer: Writer) -> Done:
        return self._done(await writer.move(self.item, self.destination, self.href))

    async def look_up(self, writer: Writer) -> Done | None:
        found = await writer.store.live.get(self.destination, self.href)
        left = found and not await writer.store.live.get(self.item.collection, self.item.href)
        return self._done(found) if found and left else None


def moves(item: Item, destination: Collection) -> list[ItemStep]:
    """The steps that take an item to a collection of any account."""
    if destination.account == item.collection.account:
        return [Move(item, destination)]
    return [Create(destination, item.data), Delete(item, ends_move=True)]


def encoded(data: bytes) -> str:
    return b64encode(data).decode()


def _record(kind: str, collection: Collection, href: str, **more: Any) -> Json:
    return {"kind": kind, "collection": collection.id, "href": href, **more}


def _new_href(collection: Collection) -> str:
    """Never the UID, whose `@`, `+` or `%` servers re-encode."""
    return f"{uuid.uuid4()}{(CALDAV if collection.components else CARDDAV).extension}"
