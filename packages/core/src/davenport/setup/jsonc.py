"""Sets one value in JSON that may have comments and trailing commas, and touches nothing else.

Comments and trailing commas are blanked to spaces, so that the standard parser reads the text
and its offsets still fit the original.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING}|[\[{{]\s*,)|,(?=\s*[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*")
_INDENT = re.compile(r'^([ \t]+)"', re.MULTILINE)


@dataclass(frozen=True)
class _Member:
    name: str
    start: int
    end: int
    """These two are its value's."""


def parse(text: str) -> Any:
    """Raises ValueError, with the line and column."""
    return json.loads(_plain(text))


def has_value(text: str) -> bool:
    return bool(_plain(text).strip())


def put(text: str, path: Sequence[str], value: object) -> str:
    """`text` holds an object, and so does each part of `path` before the last that exists."""
    plain = _plain(text)
    unit = found[1] if (found := _INDENT.search(plain)) else "  "
    start = plain.index("{")
    for depth, name in enumerate(path, 1):
        members = list(_members(plain, start))
        # Of two members with one name, parsers take the last.
        if not (member := next((m for m in reversed(members) if m.name == name), None)):
            for inner in reversed(path[depth:]):
                value = {inner: value}
            addition = f"{json.dumps(name)}: {_dump(value, unit, depth)}"
            return _append(
                text, plain, members[-1].end if members else start + 1, addition, unit, depth
            )
        start, end = member.start, member.end
    return text[:start] + _dump(value, unit, len(path)) + text[end:]


def _plain(text: str) -> str:
    def blank(found: re.Match[str]) -> str:
        return found[1] or re.sub(r"[^\n]", " ", found[0])

    return _TRAILING_COMMA.sub(blank, _COMMENT.sub(blank, text))


def _skip(plain: str, position: int) -> int:
    between = _BETWEEN.match(plain, position)
    assert between
    return between.end()


def _members(plain: str, brace: int) -> Iterator[_Member]:
    decode, position = json.JSONDecoder().raw_decode, _skip(plain, brace + 1)
    while plain[position] != "}":
        name, position = decode(plain, position)
        start = _skip(plain, position)
        _, end = decode(plain, start)
        yield _Member(name, start, end)
        position = _skip(plain, end)


def _dump(value: object, unit: str, depth: int) -> str:
    return json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", "\n" + unit * depth)


def _append(text: str, plain: str, last: int, member: str, unit: str, depth: int) -> str:
    """`last` is where the object's last value ends. Comments after that value stay with it."""
    close = _skip(plain, last)
    tail = text[last:close]
    needs_comma = plain[last - 1] != "{" and "," not in _COMMENT.sub("", tail)
    added = f"{',' * needs_comma}{tail.rstrip()}\n{unit * depth}{member}\n{unit * (depth - 1)}"
    return text[:last] + added + text[close:]
