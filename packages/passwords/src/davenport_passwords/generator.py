"""New passwords are made here: the server's generator would see those of an encrypted vault."""

import secrets
from string import ascii_lowercase, ascii_uppercase, digits

DEFAULT_LENGTH = 24

# Sites commonly demand one of each, and commonly refuse other symbols.
_CLASSES = (ascii_lowercase, ascii_uppercase, digits, "!#$%*+-=?@_")
_ALPHABET = "".join(_CLASSES)


def generate(length: int) -> str:
    while True:
        password = "".join(secrets.choice(_ALPHABET) for _ in range(length))
        if all(not set(password).isdisjoint(characters) for characters in _CLASSES):
            return password
