"""Shares. Nothing reaches the other side until the server's background job runs."""

from collections.abc import Mapping
from hashlib import sha1
from typing import Any

from davenport_demo.vault import reading
from davenport_demo.vault.messages import REQUIRED, Arguments, Refusal, not_found
from davenport_demo.vault.store import ROOT, Item, Share, Store, World
from davenport_demo.vault.writing import CONTENT, NOT_SHAREABLE

_JOB = "CLIENT::CRON"
_COPIED = (*CONTENT, "edited", "cseType", "cseKey", "sseType")


def create(store: Store, client: str, users: Mapping[str, Store], arguments: Arguments) -> Share:
    source = store.get("password", arguments.text("password", REQUIRED))
    receiver = users.get(arguments.text("receiver", REQUIRED))
    if source.received and not source.received.shareable:
        raise Refusal(403, "Entity not shareable")
    if source["cseType"] != "none":
        raise Refusal(420, NOT_SHAREABLE)
    if not receiver:
        raise Refusal(400, "Invalid receiver uid")
    if any(share.receiver is receiver for share in source.given):
        raise Refusal(400, "Entity already shared with user")
    rights = arguments.flag("editable"), arguments.flag("shareable")
    share = Share(store, receiver, source, *rights, store.world.now(), client)
    store.world.shares[share.id] = share
    source.given.append(share)
    store.revise(source, client, {})
    return share


def involving(store: Store) -> dict[str, Share]:
    return {
        share.id: share
        for share in store.world.shares.values()
        if store in (share.owner, share.receiver) and not share.revoked
    }


def show(store: Store, arguments: Arguments) -> dict[str, Any]:
    shown = reading.share_view(store, _named(store, arguments))
    if "password" in reading.levels(arguments):
        shown["password"] = reading.view(store, store.get("password", shown["password"]))
    return shown


def revoke(store: Store, arguments: Arguments) -> Share:
    share = _named(store, arguments)
    if store is not share.owner:
        raise Refusal(403, "Access denied")
    share.revoked = True
    share.source.given.remove(share)
    return share


def run_job(world: World) -> None:
    for share in list(world.shares.values()):
        if share.revoked:
            del world.shares[share.id]
            if share.copy:
                share.receiver.items.pop(share.copy.id, None)
        elif share.source_changed:  # If both sides changed, the owner's version wins.
            share.copy = share.copy or Item("password", received=share)
            _carry(share.source, share.receiver, share.copy)
        elif share.copy and share.copy_changed:
            _carry(share.copy, share.owner, share.source)
        share.source_changed = share.copy_changed = False


def _named(store: Store, arguments: Arguments) -> Share:
    if share := involving(store).get(arguments.text("id", REQUIRED)):
        return share
    raise not_found()


def _carry(origin: Item, store: Store, target: Item) -> None:
    fields = {} if target.revisions else {"folder": ROOT, "hidden": False, "favorite": False}
    length = int(store.settings["user.password.security.hash"])
    fields["hash"] = sha1(origin["password"].encode()).hexdigest()[:length]
    store.revise(target, _JOB, fields | {name: origin[name] for name in _COPIED})
