"""What a person does in the app's own client: the way to seed a vault, change it and look at it."""

import json
import os
from collections.abc import Sequence
from functools import cache
from hashlib import sha1
from threading import Lock
from typing import Any
from uuid import uuid4

from nacl.secret import SecretBox

from davenport_demo.vault import reading, sharing
from davenport_demo.vault.messages import Arguments
from davenport_demo.vault.store import ROOT, Store
from davenport_demo.vault.writing import Writes
from davenport_passwords.encryption import SCHEME, Keychain, derive_key, solve

_CLIENT = "Web app"


@cache
def _derived(passphrase: str) -> tuple[list[str], str, bytes, bytes]:
    """Salts and solution of a challenge, and salt and key of a keychain. Deriving them is slow."""
    salts, salt = [os.urandom(size).hex() for size in (256, 64, 16)], os.urandom(16)
    return salts, solve(passphrase, salts), salt, derive_key(passphrase.encode(), salt)


class VaultUser:
    """Fields have the API's names, and are given and returned in plain text."""

    def __init__(self, store: Store, app_password: str, lock: Lock) -> None:
        self.name = store.user
        self.app_password = app_password
        self.passphrase: str | None = None
        self.store = store
        """What the server holds, ciphertext and all."""
        self._lock = lock
        self._keychain = Keychain()

    def encrypt(self, passphrase: str) -> None:
        """Turn on end-to-end encryption, or add a key. What exists stays as it is."""
        salts, solution, salt, key = _derived(passphrase)
        current = str(uuid4())
        keys = {**self._keychain.keys, current: os.urandom(SecretBox.KEY_SIZE)}
        inside = {"keys": {name: value.hex() for name, value in keys.items()}, "current": current}
        sealed = salt + SecretBox(key).encrypt(json.dumps(inside).encode())
        with self._lock:
            self.passphrase, self._keychain = passphrase, Keychain(keys, current)
            self.store.salts, self.store.solution = salts, solution
            self.store.keychains[SCHEME] = sealed.hex()
            self.store.settings["user.encryption.cse"] = 1

    def add_password(self, label: str, password: str, **fields: Any) -> str:
        """`cseType="none"` leaves it unencrypted in an encrypted vault."""
        return self._create("password", {"label": label, "password": password, **fields})

    def add_folder(self, label: str, parent: str = ROOT, **fields: Any) -> str:
        return self._create("folder", {"label": label, "parent": parent, **fields})

    def add_tag(self, label: str, color: str = "#1a73e8", **fields: Any) -> str:
        return self._create("tag", {"label": label, "color": color, **fields})

    def read(self, item_id: str) -> dict[str, Any]:
        with self._lock:
            shown = reading.view(self.store, self.store.items[item_id], ("model", "tag-ids"))
        return self._keychain.decrypt(shown, shown["cseKey"]) if shown["cseKey"] else shown

    def ids(self, kind: str = "password") -> list[str]:
        """Of everything that exists, hidden and trashed items included."""
        with self._lock:
            return [item.id for item in self.store.all(kind)]

    def edit(self, item_id: str, **fields: Any) -> None:
        arguments = self._sealed(self.read(item_id) | {"tags": []} | fields)
        with self._lock:
            self._writes(item_id).update(arguments)

    def trash(self, item_id: str) -> None:
        """Trashing what is in the trash destroys it."""
        with self._lock:
            self._writes(item_id).delete(Arguments({"id": item_id}))

    def restore(self, item_id: str) -> None:
        with self._lock:
            self._writes(item_id).restore(Arguments({"id": item_id}))

    def share(self, item_id: str, receiver: VaultUser, *, editable: bool = False) -> str:
        """Share an entry, run the server's job, and return the id of the receiver's copy."""
        asked = Arguments({"password": item_id, "receiver": receiver.name, "editable": editable})
        with self._lock:
            share = sharing.create(self.store, _CLIENT, {receiver.name: receiver.store}, asked)
            sharing.run_job(self.store.world)
        assert share.copy
        return share.copy.id

    def _create(self, kind: str, fields: dict[str, Any]) -> str:
        arguments = self._sealed(fields)
        with self._lock:
            return str(Writes(self.store, _CLIENT, kind).create(arguments)["id"])

    def _writes(self, item_id: str) -> Writes:
        return Writes(self.store, _CLIENT, self.store.items[item_id].kind)

    def _sealed(self, fields: dict[str, Any]) -> Arguments:
        tags: Sequence[str] = fields.get("tags", ())
        fields = fields | {"tags": list(tags)}
        if not self._keychain.current or fields.get("cseType") == "none":
            return Arguments(fields)
        digest = sha1(fields.get("password", "").encode()).hexdigest()
        return Arguments(self._keychain.encrypt(fields) | {"hash": digest})
