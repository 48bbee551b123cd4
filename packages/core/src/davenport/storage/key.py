"""The one key behind the mirror, the state and every signature, and where it is kept."""

import base64
import hashlib
import hmac
import json
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from davenport.config import keychain
from davenport.config.home import Home, private_folder, write_private
from davenport.errors import NotConfigured
from davenport.storage.disk import on_disk


@dataclass(frozen=True)
class Key:
    material: bytes = field(repr=False)

    @classmethod
    def from_text(cls, text: str) -> Self:
        return cls(hashlib.blake2b(text.encode(), digest_size=32, person=b"davenport").digest())

    def derive(self, purpose: str) -> bytes:
        return hmac.digest(self.material, purpose.encode(), "sha256")

    def sign(self, purpose: str, *parts: object) -> str:
        """A 120-bit HMAC of JSON values, in letters and digits."""
        mac = hmac.digest(self.derive(f"sign:{purpose}"), json.dumps(parts).encode(), "sha256")
        return base64.b32encode(mac[:15]).decode().lower()

    def seal(self, value: object, place: str) -> bytes:
        """Encrypt a JSON value so that it opens only for the same `place`."""
        from nacl.secret import Aead

        return bytes(Aead(self.derive("seal")).encrypt(json.dumps(value).encode(), place.encode()))

    def unseal(self, sealed: bytes, place: str) -> Any:
        from nacl.exceptions import CryptoError
        from nacl.secret import Aead

        try:
            return json.loads(Aead(self.derive("seal")).decrypt(sealed, place.encode()))
        except CryptoError:
            raise NotConfigured("Stored data does not open with this key.") from None


_WHERE = {
    "environment": "DAVENPORT_KEY, which is unset or different here. Set it as before",
    "keyring": "the keyring, which this process cannot reach or which has lost it. Unlock the "
    "keyring, or give this process the same key in DAVENPORT_KEY",
    "file": "the file `key` in the config folder, which is missing or changed. Restore it",
}


def load_key(home: Home, given: str | None, *, keyring: bool = True) -> Key:
    """The home's key. Only the very first use makes one; a key that is out of reach is an error."""
    from filelock import FileLock

    note = _note(home)
    with on_disk(f"Davenport's key in {home.config}"):
        if not note.exists():
            with FileLock(private_folder(home.locks) / "key"):
                if not note.exists():
                    write_private(note, json.dumps(_create(home, given, keyring)).encode())
        record = _record(home)
        text = given or _stored(home, record)
    if text and hmac.compare_digest(Key.from_text(text).sign("check"), record["check"]):
        return Key.from_text(text)
    problem = (
        "DAVENPORT_KEY is not the key that protects Davenport's stored data. Correct or unset it"
        if given
        else f"Davenport's stored data is protected by a key from {_WHERE[record['source']]}"
    )
    raise NotConfigured(f"{problem}; or run `davenport forget --all` to start afresh.")


def key_source(home: Home) -> str | None:
    """`environment`, `keyring` or `file`, or None before the first use."""
    return str(_record(home)["source"]) if _note(home).exists() else None


def discard_key(home: Home) -> None:
    """The next use makes a new one. This needs neither the key nor an intact note."""
    with suppress(OSError, NotConfigured, KeyError):
        keychain.delete(_record(home)["entry"])
    (home.config / "key").unlink(missing_ok=True)
    _note(home).unlink(missing_ok=True)


def _note(home: Home) -> Path:
    return home.config / "key.json"


def _record(home: Home) -> dict[str, str]:
    try:
        return dict(json.loads(_note(home).read_bytes()))
    except ValueError, TypeError:
        raise NotConfigured(
            "The file key.json in the config folder is damaged. Restore it; or run `davenport "
            "forget --all` to start afresh."
        ) from None


def _create(home: Home, given: str | None, keyring: bool) -> dict[str, str]:
    text, entry = given or secrets.token_urlsafe(32), f"key:{secrets.token_hex(4)}"
    record = {"check": Key.from_text(text).sign("check")}
    if given:
        return record | {"source": "environment"}
    if kept := _stored(home, {"source": "file"}):  # Only the note was lost.
        return {"check": Key.from_text(kept).sign("check"), "source": "file"}
    if home.state_file.is_file():
        raise NotConfigured(
            "The file key.json in the config folder is missing, and Davenport's stored data does "
            "not open without it. Restore it; or run `davenport forget --all` to start afresh."
        )
    if keyring and keychain.write(entry, text):
        return record | {"source": "keyring", "entry": entry}
    write_private(home.config / "key", text.encode())
    return record | {"source": "file"}


def _stored(home: Home, record: dict[str, str]) -> str | None:
    if record["source"] == "keyring":
        return keychain.read(record["entry"])
    file = home.config / "key"
    return file.read_text().strip() if record["source"] == "file" and file.exists() else None
