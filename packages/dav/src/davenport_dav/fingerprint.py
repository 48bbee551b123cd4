"""Whether two copies of an item say the same, although a server has reformatted one of them."""

import hashlib

from davenport import TooLarge
from davenport_dav.components import Component, parse
from davenport_dav.lines import Line, unescape

# What servers add or rewrite by themselves.
_BOOKKEEPING = {"PRODID", "REV", "DTSTAMP", "LAST-MODIFIED", "SEQUENCE", "CALSCALE", "VTIMEZONE"}
_BOOKKEEPING_PARAMS = {"SCHEDULE-STATUS"}


def fingerprint(data: bytes) -> str:
    try:
        essence = _component(parse(data)).encode()
    except TooLarge:
        essence = data
    return hashlib.blake2b(essence, digest_size=16).hexdigest()


def _component(component: Component) -> str:
    children = (
        _line(child) if isinstance(child, Line) else _component(child)
        for child in component.children
        if child.name not in _BOOKKEEPING
    )
    return f"{component.name}{sorted(children)}"


def _line(line: Line) -> str:
    params = sorted(
        (name, sorted(line.types if name == "TYPE" else values))
        for name, values in line.params.items()
        if name not in _BOOKKEEPING_PARAMS
    )
    value = sorted(line.value.split(";")) if line.name == "RRULE" else unescape(line.value)
    return repr((line.group, line.name, params, value))
