"""`list`, `find` and `show`, with their levels of detail."""

import operator
from collections.abc import Callable, Collection
from typing import Any

from davenport_demo.vault.messages import Arguments, Refusal, not_found
from davenport_demo.vault.store import PLACE, Item, Share, Store

View = dict[str, Any]

_CRITERIA = {"created", "updated", "edited", "cseType", "sseType", "trashed", "favorite"}
_OWN_CRITERION = {"password": "status", "folder": "parent"}
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": lambda a, b: type(a) is type(b) and a == b,
    "ne": lambda a, b: type(a) is not type(b) or a != b,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


def levels(arguments: Arguments) -> set[str]:
    return set(arguments.text("details", "model").split("+"))


def show(store: Store, kind: str, arguments: Arguments, item_id: str) -> View:
    return view(store, store.get(kind, item_id), levels(arguments))


def find(store: Store, kind: str, arguments: Arguments, criteria: dict[str, Any]) -> list[View]:
    found = [item for item in store.all(kind) if not item["hidden"] and not item.suspended]
    for name, wanted in ({"trashed": False} | criteria).items():
        if name not in _CRITERIA and name != _OWN_CRITERION.get(kind):
            raise Refusal(400, f"Illegal field in search criteria: {name}")
        relation, value = wanted if isinstance(wanted, list) else ("eq", wanted)
        if relation not in _OPERATORS:
            raise Refusal(400, f"Illegal operator in search criteria: {relation}")
        found = [item for item in found if _OPERATORS[relation](item[name], value)]
    details = levels(arguments)
    return [view(store, item, details) for item in found]


def view(store: Store, item: Item, details: Collection[str] = ("model",)) -> View:
    shown: View = {"id": item.id, "revision": item["id"]}
    if "model" in details:
        shown = item.revisions[-1] | shown | {"created": item.revisions[0]["created"]}
    if "revisions" in details:
        shown["revisions"] = sorted(item.revisions, key=lambda revision: revision["id"])
    if (place := PLACE.get(item.kind)) and place in details:
        shown[place] = view(store, store.get("folder", item[place]))
    extras = _password_extras if item.kind == "password" else _members
    return shown | extras(store, item, details)


def share_view(store: Store, share: Share) -> View:
    if share.revoked:
        raise not_found()
    own = share.source if store is share.owner else share.copy
    return {
        "id": share.id,
        "created": share.created,
        "updated": share.created,
        "expires": None,
        "editable": share.editable,
        "shareable": share.shareable,
        "password": own and own.id,
        "updatePending": share.source_changed or share.copy_changed,
        "owner": {"id": share.owner.user, "name": share.owner.user},
        "receiver": {"id": share.receiver.user, "name": share.receiver.user},
        "client": share.client,
    }


def _password_extras(store: Store, item: Item, details: Collection[str]) -> View:
    extras: View = {}
    if "model" in details:
        share = item.received and item.received.id
        extras |= {"share": share, "shared": bool(item.given), "editable": item.editable}
    if "shares" in details:
        extras["shares"] = [share_view(store, share) for share in item.given]
        if item.received:
            extras["share"] = share_view(store, item.received)
    tags = [tag for tag in item.tags if not tag["trashed"] and tag["hidden"] <= item["hidden"]]
    if "tags" in details:
        extras["tags"] = [view(store, tag) for tag in tags]
    elif "tag-ids" in details:
        extras["tags"] = [tag.id for tag in tags]
    return extras


def _members(store: Store, item: Item, details: Collection[str]) -> View:
    """What a folder holds, or what a tag is on."""
    extras: View = {}
    inner = ("model", "tags") if "password-tags" in details else ("model",)
    for kind in ("folder", "password") if item.kind == "folder" else ("password",):
        if f"{kind}s" not in details and f"{kind}-ids" not in details:
            continue
        if item.kind == "folder":
            members = store.children(item, kind)
        else:
            members = [password for password in store.all(kind) if item in password.tags]
        extras[f"{kind}s"] = [
            view(store, member, inner) if f"{kind}s" in details else member.id
            for member in members
            if member["hidden"] <= item["hidden"] and member["trashed"] <= item["trashed"]
        ]
    return extras
