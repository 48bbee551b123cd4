"""The system's keyring. It is slow to find and may block, so call these in a thread."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Protocol

SERVICE = "davenport"

# Windows keeps at most 1,280 characters in an entry, and Microsoft's refresh tokens are longer.
# A part of this length is continued in the next entry.
_PART = 1200


class Keychain(Protocol):
    """This module, or what stands in for it while `setup` tries secrets out."""

    def read(self, name: str) -> str | None: ...

    def write(self, name: str, secret: str) -> bool: ...


def entry_name(provider: str, login: str, host: str, field: str) -> str:
    return f"{provider}:{login}@{host}:{field}"


def _part_names(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}#{number}" for number in count(2))


def read(name: str) -> str | None:
    """The secret, or None if there is none or no keyring can be reached."""
    import keyring

    parts = []
    with suppress(Exception):  # Back ends raise their own errors, such as D-Bus's.
        for part_name in _part_names(name):
            parts.append(keyring.get_password(SERVICE, part_name) or "")
            if len(parts[-1]) != _PART:
                return "".join(parts) or None
    return None


def write(name: str, secret: str) -> bool:
    """Store the secret, and say whether it can be read back."""
    import keyring

    names = _part_names(name)
    with suppress(Exception):
        for start in range(0, len(secret), _PART):
            keyring.set_password(SERVICE, next(names), secret[start : start + _PART])
        _delete(names)
    return read(name) == secret


def delete(name: str) -> bool:
    """Say whether there was such an entry, and it is gone."""
    with suppress(Exception):
        return _delete(_part_names(name)) > 0
    return False


def works() -> bool:
    name = f"probe:{secrets.token_hex(4)}"
    return write(name, "probe") and delete(name)


def _delete(names: Iterator[str]) -> int:
    import keyring

    deleted = 0
    while keyring.get_password(SERVICE, name := next(names)) is not None:
        keyring.delete_password(SERVICE, name)
        deleted += 1
    return deleted
