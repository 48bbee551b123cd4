"""The kinds of value that a setting can have. A typo never removes a guard."""

import ipaddress
from typing import Annotated
from urllib.parse import urlsplit, urlunsplit

from pydantic import AfterValidator, BeforeValidator
from pydantic_settings import NoDecode

_YES = {"1", "yes", "on", "true"}
_NO = {"", "0", "no", "off", "false"}


def _guard(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in _YES | _NO:
        raise ValueError("must be true or false")
    return word in _YES


def _waiver(value: object) -> bool:
    if value is True or value == "true":
        return True
    if str(value).strip().lower() not in _NO:
        raise ValueError("lifts a guard, so it must be exactly `true`, or `false`")
    return False


def _split(value: object) -> object:
    parts = value.split(",") if isinstance(value, str) else value
    if not isinstance(parts, list | tuple):
        return value
    return tuple(word for part in parts if (word := str(part).strip()))


def _not_empty(names: tuple[str, ...] | None) -> tuple[str, ...] | None:
    if names == ():
        raise ValueError("is set but empty; name at least one, or unset it to allow all")
    return names


def tidy_url(text: str) -> str:
    text = text.strip()
    try:
        parts = urlsplit(text if "://" in text else f"https://{text}")
        host, _ = parts.hostname, parts.port
    except ValueError:
        raise ValueError("is not a valid URL; check its host and port") from None
    if parts.scheme not in ("http", "https") or not host or " " in host:
        raise ValueError("must look like https://host/path")
    if "@" in parts.netloc:
        raise ValueError("must not hold a user name or password; they have their own settings")
    if "?" in text or "#" in text:
        raise ValueError("must not have a query or a fragment")
    return urlunsplit(parts._replace(netloc=parts.netloc.lower()))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


Guard = Annotated[bool, BeforeValidator(_guard)]
"""A switch that adds a guard: on for `1`, `yes`, `on` or `true` in any case."""

Waiver = Annotated[bool, BeforeValidator(_waiver)]
"""A switch that lifts a guard: on for exactly `true`."""

CommaList = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]

AllowList = Annotated[
    tuple[str, ...] | None, NoDecode, BeforeValidator(_split), AfterValidator(_not_empty)
]
"""None allows everything. Set but empty stops start-up."""

Url = Annotated[str, AfterValidator(tidy_url)]
"""An http(s) URL as people paste it, with no credentials, query or fragment."""
