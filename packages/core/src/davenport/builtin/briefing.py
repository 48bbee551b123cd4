"""`briefing`: every provider's sections for one day, within one budget."""

import datetime
import json
from dataclasses import dataclass
from typing import Any

from davenport.builtin.declaration import core
from davenport.context import Context
from davenport.registry.results import Merged, Rendering
from davenport.times import Moment, instant
from davenport.topics import BRIEFING

BUDGET_BYTES = 3_100
"""For the sections. With the envelope, that is under 1,500 tokens of ids, times and names."""
_SHARES = {"events": 5, "unread": 2}
"""Of the budget on a full day; any other section has 1."""


@dataclass(frozen=True)
class Day:
    date: datetime.date
    weekday: str
    now: datetime.datetime


@core.read("briefing", essential=True)
async def briefing(context: Context, date: Moment | None = None) -> Merged:
    """What needs attention today, or on a date: events and clashes, invitations, tasks due, unread
    mail (first from people written to, then flagged; bulk only counted), replies owed, birthdays.
    """
    now = context.now()
    day = instant(date or now, context.timezone).date()
    sections = Rendering(context.timezone, context.catalog.reword).result(
        Merged(await context.ask(BRIEFING, day)), []
    )
    return Merged([Day(day, f"{day:%A}", now), _within_budget(sections)])


def _within_budget(sections: dict[str, Any]) -> dict[str, Any]:
    """Takes from the end of whichever section most exceeds its share, but never its first item."""
    sizes = {
        name: [_size(item) for item in items]
        for name, items in sections.items()
        if isinstance(items, list)
    }
    while sum(map(sum, sizes.values())) > BUDGET_BYTES:
        long = [name for name, items in sizes.items() if len(items) > 1]
        if not long:
            break
        name = max(long, key=lambda name: sum(sizes[name]) / _SHARES.get(name, 1))
        sizes[name].pop()
        sections[name].pop()
        if f"{name}_total" not in sections:
            sections[f"more_{name}"] = sections.get(f"more_{name}", 0) + 1
    return sections


def _size(item: object) -> int:
    return len(json.dumps(item, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"))
