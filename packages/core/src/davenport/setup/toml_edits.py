"""Changes values in TOML, and keeps its comments, its order and every other value."""

import tomllib
from collections.abc import Callable, Mapping, MutableMapping
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

Edits = Mapping[tuple[str, ...], object]
"""New values by their path. None removes one."""


def edit(text: str, edits: Edits) -> str:
    """Raises ValueError for text that is not TOML, or that cannot be changed so."""
    expected = _applied(tomllib.loads(text), edits, lambda _: {})
    # Among dotted keys, a table with a header would swallow the keys that follow it.
    for new_table in (tomlkit.table, lambda _: tomlkit.inline_table()):
        with suppress(TOMLKitError, ValueError):
            edited = tomlkit.dumps(_applied(tomlkit.parse(text), edits, new_table))
            if tomllib.loads(edited) == expected:
                return edited
    raise ValueError("its layout does not let a program change it safely")


def _applied(
    root: MutableMapping[str, Any], edits: Edits, new_table: Callable[[bool], object]
) -> MutableMapping[str, Any]:
    """`new_table` is told whether the table gets only other tables, and so needs no header."""
    for path, value in edits.items():
        table = root
        for depth, name in enumerate(path[:-1], 1):
            if name not in table:
                table[name] = new_table(depth < len(path) - 1)
            table = table[name]
        if value is None:
            del table[path[-1]]
        else:
            table[path[-1]] = value
    return root
