"""From a change's journal entries to the steps that take it back. What changed since is refused."""

from base64 import b64decode
from collections.abc import Callable, Sequence
from typing import Any

from davenport import Conflict, Entry, Json, NotFound, Step
from davenport_dav import trash
from davenport_dav.calendar_steps import (
    CreateCalendar,
    DeleteCalendar,
    RestoreCalendar,
    UpdateCalendar,
    has_fields,
    versions,
)
from davenport_dav.collections import Collection, Item
from davenport_dav.fingerprint import fingerprint
from davenport_dav.hrefs import version_of
from davenport_dav.ids import item_id
from davenport_dav.steps import Create, Delete, Move, Replace, Restore
from davenport_dav.store import Store

_CHANGED_SINCE = "It has changed since, or the write never landed. Undoing it could lose work."


async def reverse(store_of: Callable[[str], Store], entries: Sequence[Entry]) -> list[Step[Any]]:
    """`entries` are in the order that they were applied in. `store_of` takes an account key."""
    plan = _Plan()
    for entry in reversed(entries):
        await plan.take_back(store_of(entry.account), entry)
    return plan.steps


class _Plan:
    def __init__(self) -> None:
        self.steps: list[Step[Any]] = []
        self._collections: dict[str, Collection] = {}
        # By item id: the planned step that leaves the item as an earlier entry had left it.
        self._leaving: dict[str, Replace | Move] = {}

    async def take_back(self, store: Store, entry: Entry) -> None:
        record = entry.record
        match record["kind"]:
            case "create":
                ends_move = any(step.account != entry.account for step in self.steps)
                self.steps.append(Delete(await self._as_written(store, entry), ends_move))
            case "replace":
                source = await self._as_written(store, entry)
                self._chain(Replace(source, b64decode(record["before"])))
            case "move":
                source, origin = await self._as_written(store, entry), record["origin"]
                collection = await self._collection(store, origin["collection"])
                self._chain(Move(source, collection, origin["href"]))
            case "delete":
                self.steps.append(await self._restore(store, record))
            case "create_calendar":
                self.steps.append(await self._delete_calendar(store, record))
            case "update_calendar":
                calendar = await self._collection(store, record["collection"])
                if not has_fields(calendar, record["written"]):
                    raise Conflict(_CHANGED_SINCE)
                self.steps.append(UpdateCalendar(calendar, **record["before"]))
            case "delete_calendar":
                self.steps += await self._restore_calendar(store, record)

    def _chain(self, step: Replace | Move) -> None:
        self.steps.append(step)
        self._leaving[step.expected.id] = step

    async def _collection(self, store: Store, id: str) -> Collection:
        if not (collection := self._collections.get(id) or await store.collection_by_id(id)):
            raise NotFound(f"Its {store.service.collection_noun} is no longer there.")
        return self._collections.setdefault(id, collection)

    async def _as_written(self, store: Store, entry: Entry) -> Item | Replace | Move:
        receipt = entry.done.receipt if entry.done else {}
        collection = await self._collection(store, entry.record["collection"])
        href = receipt.get("href", entry.record["href"])
        if planned := self._leaving.get(item_id(collection.id, href)):
            return planned
        if not (item := await store.live.get(collection, href)):
            raise Conflict("It has been moved or deleted since, or the write never landed.")
        # An ETag can also change when an item is put back as it was, by an undo for instance.
        same_version = receipt.get("etag") and version_of(receipt["etag"]) == version_of(item.etag)
        if not same_version and fingerprint(item.data) != entry.record["written"]:
            raise Conflict(_CHANGED_SINCE)
        return item

    async def _restore(self, store: Store, record: Json) -> Restore:
        collection = await self._collection(store, record["collection"])
        if await store.live.get(collection, record["href"]):
            raise Conflict("It is on the server already, so there is nothing to restore.")
        return Restore(collection, b64decode(record["before"]), record["href"])

    async def _delete_calendar(self, store: Store, record: Json) -> DeleteCalendar:
        calendar = await self._collection(store, record["collection"])
        emptied = {step.item.id for step in self.steps if isinstance(step, Delete)}
        rest = [item for item in await store.contents(calendar) if item.id not in emptied]
        if versions(rest) != record["holding"]:
            raise Conflict("The calendar has been used since. Delete it, if that is meant.")
        return DeleteCalendar(calendar, rest)

    async def _restore_calendar(self, store: Store, record: Json) -> list[Step[Any]]:
        calendar = Collection.from_json(record["calendar"])
        if not store.allows(calendar.path):
            raise NotFound("That calendar is outside what this configuration may use.")
        if await store.collection_by_id(calendar.id):
            raise Conflict("The calendar is on the server already, so there is nothing to restore.")
        held = [
            Item(calendar, href, tag, b64decode(data)) for href, tag, data in record["contents"]
        ]
        self._collections[calendar.id] = calendar
        if await trash.holds_calendar(store.client, calendar):
            return [RestoreCalendar(calendar, held)]
        return [
            CreateCalendar(calendar),
            *(Create(calendar, each.data, each.href) for each in held),
        ]
