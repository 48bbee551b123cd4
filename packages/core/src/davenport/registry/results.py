"""Turns a handler's dataclass into JSON values.

Empty strings, empty lists and None are left out; so is False where it is the field's default.
Times move into the person's zone. A trailing underscore is dropped from a field's name.
"""

import dataclasses
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo
from enum import Enum
from functools import cache
from typing import Any

from davenport.changes import Secret
from davenport.gaps import Gap
from davenport.registry.paging import Page
from davenport.untrusted import Own

PAGE_BYTES = 10_000


@dataclass(frozen=True)
class Image:
    """As a field of a result it becomes an image block, and no part of the text."""

    type: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class Merged:
    """A result made of the fields of several dataclasses, in order."""

    parts: Sequence[object]


@cache
def _layout(kind: type) -> tuple[tuple[str, str, bool], ...]:
    """Each field's attribute, its key, and whether False goes without saying."""
    return tuple(
        (f.name, f.name.removesuffix("_"), f.default is False) for f in dataclasses.fields(kind)
    )


class Rendering:
    """One result's JSON, and what was met on the way."""

    def __init__(self, zone: tzinfo, reword: Callable[[str], str]) -> None:
        self.images: list[Image] = []
        self.secrets: list[str] = []
        self._zone = zone
        self._reword = reword

    def result(self, value: object, gaps: Sequence[Gap]) -> dict[str, Any]:
        data: dict[str, Any] = self._render(value) or {}
        if gaps:
            data["complete"] = False
            data["gaps"] = list(dict.fromkeys(self._reword(gap.reason) for gap in gaps))
        if stale := [gap.stale_since for gap in gaps if gap.stale_since]:
            data["stale_since"] = self._render(min(stale))
        return data

    def _render(self, value: Any) -> Any:
        if value is None or type(value) in (str, int, bool, float):
            return value
        if isinstance(value, Enum):
            return value.value
        if isinstance(value, str):
            if isinstance(value, Secret):
                self.secrets.append(value)
            return Own(self._reword(value)) if isinstance(value, Own) else value
        if isinstance(value, date):
            return self._time(value)
        if isinstance(value, Image):
            return self.images.append(value)
        if isinstance(value, Merged):
            return {k: v for part in value.parts for k, v in (self._render(part) or {}).items()}
        if dataclasses.is_dataclass(value):
            return self._fields(value)
        if isinstance(value, Mapping):
            return {str(key): self._render(part) for key, part in value.items()}
        if isinstance(value, Iterable) and not isinstance(value, bytes):
            return [self._render(part) for part in value]
        raise TypeError(f"A result cannot hold a {type(value).__name__}")

    def _time(self, value: date) -> str:
        if not isinstance(value, datetime):
            return value.isoformat()
        try:
            local = value.astimezone(self._zone) if value.tzinfo else value
        except OverflowError:  # The first and last hours of the calendar.
            local = value
        return local.isoformat(timespec="seconds")

    def _fields(self, value: object) -> dict[str, Any]:
        data: dict[str, Any] = {}
        kind: type = type(value)
        for name, key, false_is_default in _layout(kind):
            part = getattr(value, name)
            if isinstance(part, Page):
                data |= self._page(key, part)
                continue
            part = self._render(part)
            if part or (part == 0 and not (part is False and false_is_default)):
                data[key] = part
        return data

    def _page(self, key: str, page: Page[Any]) -> dict[str, Any]:
        items, room = [], PAGE_BYTES
        for item in page.items:
            items.append(self._render(item))
            if not page.paging.chosen:
                room -= len(json.dumps(items[-1], ensure_ascii=False, separators=(",", ":")))
                if room <= 0:
                    break
        data = {key: items, "count": len(items)}
        if page.total is not None:
            data["total"] = page.total
        if len(items) < len(page.items):
            data["next_cursor"] = page.paging.cursor(page.keys[len(items) - 1])
        elif page.more:
            data["next_cursor"] = page.paging.cursor(page.keys[-1])
        return data
