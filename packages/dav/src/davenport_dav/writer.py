"""The requests that change items. Each is conditional, and each is sent once."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from davenport import (
    Conflict,
    DavenportError,
    Forbidden,
    InvalidInput,
    NotFound,
    OutcomeUnknown,
    TooLarge,
)
from davenport_dav import multistatus, trash
from davenport_dav.collections import Collection, Item, require_writable
from davenport_dav.fingerprint import fingerprint
from davenport_dav.hrefs import is_strong, member_name, version_of
from davenport_dav.store import Store

if TYPE_CHECKING:
    from davenport import Http, Response

CHANGED = "It was changed by another program meanwhile. Read it again, then decide."

_INVALID = "The server does not accept this content (HTTP {status}). Check the values."
_TOO_LARGE = "The server has no room for this, or it is past the server's size limit."
_DUPLICATE = "The {noun} already holds an item with this UID. Change that one instead."
_NOT_FOR_GUESTS = (
    "This server lets only the organizer change that. A guest can answer for the whole event."
)
_BY_CONDITION: Mapping[str, tuple[type[DavenportError], str]] = {
    "no-uid-conflict": (Conflict, _DUPLICATE),
    "unique-scheduling-object-resource": (Conflict, "Another calendar already holds this event."),
    "supported-calendar-component": (InvalidInput, "This calendar takes no entries of that kind."),
    "valid-address-data": (InvalidInput, _INVALID),
    "valid-calendar-data": (InvalidInput, _INVALID),
    "valid-calendar-object-resource": (InvalidInput, _INVALID),
    "supported-address-data": (InvalidInput, _INVALID),
    "allowed-attendee-scheduling-object-change": (Forbidden, _NOT_FOR_GUESTS),
    "attendee-allowed": (Forbidden, _NOT_FOR_GUESTS),  # Xandikos, with a 412.
    "max-resource-size": (TooLarge, _TOO_LARGE),
    "quota-not-exceeded": (TooLarge, _TOO_LARGE),
}
_BY_STATUS: Mapping[int, tuple[type[DavenportError], str]] = {
    400: (InvalidInput, _INVALID),
    404: (NotFound, "It is no longer on the server."),
    409: (Conflict, "Something on the server is in the way, or the {noun} is gone."),
    410: (NotFound, "It is no longer on the server."),
    412: (Conflict, CHANGED),
    413: (TooLarge, _TOO_LARGE),
    415: (InvalidInput, _INVALID),
    422: (InvalidInput, _INVALID),
    423: (Conflict, "Another program has locked it. Try again later."),
    507: (TooLarge, _TOO_LARGE),
}
_OTHERWISE = (Forbidden, "The server refused the write (HTTP {status}).")
_NO_MOVE = (403, 405, 501)


class Writer:
    """Writes items. It cannot create, change or delete a collection."""

    def __init__(self, store: Store, http: Http) -> None:
        self.store = store
        self._http = http

    async def create(self, collection: Collection, href: str, data: bytes) -> Item:
        try:
            response = await self._put(collection.url + href, data, {"If-None-Match": "*"})
        except OutcomeUnknown:
            if await trash.find(self.store.client, collection, data):  # Nextcloud answers 500.
                raise Conflict(
                    "An event with this UID is in the server's trash bin. Restore it from there, "
                    "or delete it there first."
                ) from None
            raise
        await self._require_success(response, collection)
        # Google chooses the name itself.
        href = member_name(response.headers.get("location", "")) or href
        return await self._stored(collection, href, data, response)

    async def restore(self, collection: Collection, href: str, data: bytes) -> Item:
        """Bring a deleted item back under its old name."""
        if not (trashed := await trash.find(self.store.client, collection, data)):
            return await self.create(collection, href, data)
        response = await self._send("MOVE", trashed, {"Destination": trash.way_back(collection)})
        await self._require_success(response, collection)
        return await self._stored(collection, href, data)

    async def replace(self, item: Item, data: bytes) -> Item:
        response = await self._put(item.url, data, _if_match(item))
        await self._require_success(response, item.collection)
        return await self._stored(item.collection, item.href, data, response)

    async def delete(self, item: Item) -> None:
        response = await self._send("DELETE", item.url, _if_match(item))
        await self._require_success(response, item.collection)
        self.store.live.reread(item)

    async def move(self, item: Item, destination: Collection, href: str) -> Item:
        # Most servers ignore If-Match on MOVE.
        etag = await self.store.live.etag(item)
        if etag is None or version_of(etag) != version_of(item.etag):
            raise Conflict(CHANGED)
        headers = _if_match(item) | {"Destination": destination.url + href, "Overwrite": "F"}
        response = await self._send("MOVE", item.url, headers)
        # Deleting an event with attendees would mail them that it is cancelled.
        if response.status in _NO_MOVE and b"\nATTENDEE" not in item.data.upper():
            return await self._copy_and_delete(item, destination, href)
        await self._require_success(response, item.collection, destination)
        self.store.live.reread(item)
        return await self._stored(destination, href, item.data)

    async def _copy_and_delete(self, item: Item, destination: Collection, href: str) -> Item:
        copy = await self.create(destination, href, item.data)
        try:
            await self.delete(item)
        except OutcomeUnknown:
            raise
        except NotFound:
            pass
        except DavenportError:
            try:
                await self.delete(copy)
            except DavenportError:
                raise OutcomeUnknown("It was copied but not removed, so it is in both.") from None
            raise
        return copy

    async def _stored(
        self, collection: Collection, href: str, data: bytes, response: Response | None = None
    ) -> Item:
        """The item after a write that landed. Servers rewrite what they store, so it is re-read."""
        etag = response.headers.get("etag", "") if response else ""
        item = Item(collection, href, etag, data)
        if is_strong(etag):
            self.store.live.reread(item)  # Nobody has to wait for that.
            return item
        with suppress(DavenportError):
            stored = await self.store.live.get(collection, href)
            # Another program may have been quicker, and an undo must not take its work for ours.
            if stored and fingerprint(stored.data) == fingerprint(data):
                return stored
        return replace(item, etag="")

    async def _put(self, url: str, data: bytes, condition: Mapping[str, str]) -> Response:
        content_type = f"{self.store.service.media_type}; charset=utf-8"
        return await self._send("PUT", url, {"Content-Type": content_type, **condition}, data)

    async def _send(
        self, method: str, url: str, headers: Mapping[str, str], content: bytes = b""
    ) -> Response:
        return await self._http.write(method, url, headers=headers, content=content)

    async def _require_success(self, response: Response, *collections: Collection) -> None:
        if response.status in (200, 201, 202, 204):
            return
        if response.status in (403, 404):  # Nextcloud says 404 to a write in a read-only share.
            ids = {each.id for each in collections}
            for each in await self.store.collections():
                if each.id in ids:
                    require_writable(each)
        raise refusal(response, self.store.service.collection_noun)


def refusal(response: Response, noun: str) -> DavenportError:
    """Why a write was refused, in our words."""
    conditions = multistatus.conditions(response.content)
    if b"with uid already exists" in response.content:  # Nextcloud names no precondition.
        conditions.add("no-uid-conflict")
    named = (_BY_CONDITION[each] for each in _BY_CONDITION if each in conditions)
    kind, message = next(named, _BY_STATUS.get(response.status, _OTHERWISE))
    return kind(message.format(status=response.status, noun=noun))


def _if_match(item: Item) -> dict[str, str]:
    if not item.etag:
        raise Forbidden(
            "The server gives this item no ETag, so a write could destroy another program's change."
        )
    return {"If-Match": item.etag}
