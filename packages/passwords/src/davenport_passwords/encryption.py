"""The app's client-side encryption: the PWDv1r1 challenge and the CSEv1r1 keychain and fields."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, Self

from nacl.exceptions import CryptoError
from nacl.pwhash import argon2id
from nacl.secret import SecretBox

CHALLENGE = "PWDv1r1"
SCHEME = "CSEv1r1"
PASSPHRASE_UNITS = range(12, 129)
ENCRYPTED_FIELDS = ("label", "username", "password", "url", "notes", "customFields", "color")
"""Of passwords, folders and tags together; each kind has some of them."""


class Undecryptable(Exception):
    """The key is wrong or missing, or the text is not what was encrypted."""


def could_be_passphrase(text: str) -> bool:
    """The app's own clients accept no other length, which they count in UTF-16."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2 in PASSPHRASE_UNITS


def derive_key(secret: bytes, salt: bytes) -> bytes:
    """Takes about a tenth of a second and 64 MB, so keep it off the event loop."""
    return argon2id.kdf(SecretBox.KEY_SIZE, secret, salt, opslimit=2, memlimit=64 << 20)


def solve(passphrase: str, salts: list[str]) -> str:
    suffix, key, salt = map(bytes.fromhex, salts)
    return derive_key(blake2b(passphrase.encode() + suffix, key=key).digest(), salt).hex()


def _decode(text: str) -> bytes:
    try:
        return bytes.fromhex(text)
    except ValueError:  # Early clients wrote base64.
        return base64.urlsafe_b64decode(text + "==")


@dataclass(frozen=True)
class Keychain:
    """The keys of one vault. With none, it is that of a vault without encryption."""

    keys: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    current: str = ""

    @classmethod
    def open(cls, sealed: str, passphrase: str) -> Self:
        try:
            data = _decode(sealed)
            salt, box = data[: argon2id.SALTBYTES], data[argon2id.SALTBYTES :]
            inside = json.loads(SecretBox(derive_key(passphrase.encode(), salt)).decrypt(box))
            keys = {name: bytes.fromhex(key) for name, key in inside["keys"].items()}
            return cls(keys, inside["current"])
        except CryptoError, KeyError, ValueError:
            raise Undecryptable from None

    def decrypt(self, fields: Mapping[str, Any], key: str) -> dict[str, Any]:
        """The same fields, with those that the scheme encrypts made readable."""
        try:
            box = SecretBox(self.keys[key])
            return {
                name: box.decrypt(_decode(v)).decode() if v and name in ENCRYPTED_FIELDS else v
                for name, v in fields.items()
            }
        except CryptoError, KeyError, ValueError:
            raise Undecryptable from None

    def encrypt(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """The same fields under the current key, and marked as such."""
        box = SecretBox(self.keys[self.current])
        sealed = {
            name: box.encrypt(value.encode()).hex() if value and name in ENCRYPTED_FIELDS else value
            for name, value in fields.items()
        }
        return sealed | {"cseType": SCHEME, "cseKey": self.current}
