"""`create`, `update`, `delete` and `restore`, as forgiving and as destructive as the real ones."""

import re
from dataclasses import dataclass
from hashlib import sha1

from davenport_demo.vault.messages import REQUIRED, Arguments, Refusal, internal_error, not_found
from davenport_demo.vault.store import PLACE, ROOT, Item, Revision, Store

CONTENT = ("label", "username", "password", "url", "notes", "customFields")
_TEXTS = {"password": CONTENT, "folder": ("label",), "tag": ("label", "color")}
_OUTDATED = "Outdated revision id"
_BAD_TYPE = "Invalid client side encryption type"
NOT_SHAREABLE = "CSE type does not support sharing"


@dataclass(frozen=True)
class Writes:
    """Each method is one route, and returns the body of its reply."""

    store: Store
    client: str
    kind: str

    def create(self, arguments: Arguments) -> Revision:
        item = Item(self.kind)
        return self._save(item, self._fields(arguments), arguments)

    def update(self, arguments: Arguments) -> Revision:
        if self.kind == "tag":
            arguments.text("color", REQUIRED)
        fields = self._fields(arguments)
        item = self._item(arguments)
        if arguments.text("revision", None) not in (None, item["id"]):
            raise Refusal(409, _OUTDATED)
        if not item.editable:
            fields |= {name: item[name] for name in (*CONTENT, "cseType")}
        elif item.is_shared and fields["cseType"] != "none":
            raise Refusal(400, NOT_SHAREABLE)
        if item.is_shared and fields["hidden"]:
            raise Refusal(400, "Shared entity can not be hidden")
        if item["hidden"] and not fields["hidden"] and self._is_linked(item):
            raise internal_error()
        saved = self._save(item, fields, arguments)
        for share in item.given:
            share.source_changed = True
        if item.received and item.editable:
            item.received.copy_changed = True
        if item.kind == "folder" and item["hidden"]:
            for inner in self.store.descendants(item):
                if not inner["hidden"]:
                    self.store.revise(inner, self.client, {"hidden": True})
        return saved

    def delete(self, arguments: Arguments) -> Revision:
        item = self._item(arguments)
        if not item["trashed"]:
            return self._set_trashed(item, True)
        if arguments.text("revision", None) not in (None, item["id"]):
            raise Refusal(400, _OUTDATED)
        for doomed in (item, *self.store.descendants(item)):
            del self.store.items[doomed.id]
        for password in self.store.all("password"):
            password.tags = [tag for tag in password.tags if tag is not item]
        return {"id": item.id}

    def restore(self, arguments: Arguments) -> Revision:
        item = self._item(arguments)
        if (wanted := arguments.text("revision", None)) is None:
            return self._set_trashed(item, False) if item["trashed"] else _receipt(item)
        owners = {
            r["id"]: (owner, r) for owner in self.store.all(self.kind) for r in owner.revisions
        }
        if wanted not in owners:
            raise not_found()
        owner, revision = owners[wanted]
        if owner is not item:
            raise Refusal(400, "Invalid revision id")
        if item.is_shared:
            raise internal_error()
        self.store.revise(item, self.client, revision | {"trashed": False})
        return _receipt(item)

    def _item(self, arguments: Arguments) -> Item:
        item = self.store.get(self.kind, arguments.text("id", REQUIRED))
        if item.id == ROOT:
            raise Refusal(422, "Can not edit base folder")
        return item

    def _fields(self, arguments: Arguments) -> Revision:
        fields = {
            name: arguments.text(name, REQUIRED if name == "password" else "")
            for name in _TEXTS[self.kind]
        }
        if place := PLACE.get(self.kind):
            fields[place] = arguments.text(place, ROOT)
        for name in ("label", "password", "color"):
            if fields.get(name) in ("", "0"):
                raise Refusal(400, f'Field "{name}" can not be empty')
        return fields | {
            "cseType": arguments.text("cseType", "none"),
            "cseKey": arguments.text("cseKey"),
            "hidden": arguments.flag("hidden"),
            "favorite": arguments.flag("favorite"),
        }

    def _save(self, item: Item, fields: Revision, arguments: Arguments) -> Revision:
        encrypted = fields["cseType"] != "none"
        if (encrypted and not self.store.salts) or (fields["cseKey"] and not encrypted):
            raise Refusal(400, _BAD_TYPE)
        if encrypted and not fields["cseKey"]:
            raise Refusal(400, "Client side encryption key missing")
        fields["sseType"] = "none" if encrypted else "SSEv1r2"
        if place := PLACE.get(self.kind):
            folder = self.store.find("folder", fields[place])
            if not folder or folder is item or folder["hidden"] > fields["hidden"]:
                fields[place] = ROOT
        if self.kind == "password":
            fields["hash"] = self._hash(fields, arguments.text("hash"))
        fields["edited"] = self._edited(item, fields, arguments.number("edited"))
        self.store.revise(item, self.client, fields)
        if self.kind == "password" and (tags := arguments.items("tags")):
            self._link(item, tags)
        return _receipt(item)

    def _hash(self, fields: Revision, given: str) -> str:
        length = int(self.store.settings["user.password.security.hash"])
        if fields["cseType"] == "none":
            given = sha1(fields["password"].encode()).hexdigest()
        elif len(given) not in (40, length) or not re.fullmatch("[0-9a-f]*", given):
            raise Refusal(400, 'Field "hash" must contain a valid sha1 hash')
        return given[:length]

    def _edited(self, item: Item, fields: Revision, given: int) -> int:
        now = self.store.world.now()
        if item.revisions and self.kind != "folder":
            before = int(item["edited"])
            if self.kind == "tag":
                return given or before
            if fields["hash"] == item["hash"]:
                return before
            given = 0 if given == before else given
        return given if 0 < given <= now else now

    def _link(self, password: Item, tags: list[object]) -> None:
        """The entry is saved and its old tags are gone by the time a bad one is noticed."""
        password.tags = []
        for tag_id in filter(None, tags):
            if not isinstance(tag_id, str):
                raise internal_error()
            if not (tag := self.store.find("tag", tag_id)):
                raise Refusal(400, "Tag does not exist")
            password.tags.append(tag)

    def _is_linked(self, item: Item) -> bool:
        return bool(item.tags) or any(item in other.tags for other in self.store.items.values())

    def _set_trashed(self, item: Item, trashed: bool) -> Revision:
        self.store.revise(item, self.client, {"trashed": trashed})
        if item.kind == "folder":
            for inner in self.store.descendants(item, into_trash=False):
                inner.suspended = trashed
        return _receipt(item)


def _receipt(item: Item) -> Revision:
    return {"id": item.id, "revision": item["id"]}
