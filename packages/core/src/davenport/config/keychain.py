"""The system's keyring. It is slow to find and may block, so call these in a thread."""

from contextlib import suppress

SERVICE = "davenport"


def entry_name(provider: str, login: str, host: str, field: str) -> str:
    return f"{provider}:{login}@{host}:{field}"


def read(name: str) -> str | None:
    """The secret, or None if there is none or no keyring can be reached."""
    import keyring

    with suppress(Exception):  # Back ends raise their own errors, such as D-Bus's.
        return keyring.get_password(SERVICE, name)
    return None


def write(name: str, secret: str) -> bool:
    """Store the secret, and say whether it can be read back."""
    import keyring

    with suppress(Exception):
        keyring.set_password(SERVICE, name, secret)
    return read(name) == secret
