"""`briefing` and `search`: every provider's sections, side by side."""

import datetime
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Le, MaxLen

from davenport.builtin.declaration import core
from davenport.context import Context
from davenport.registry.results import Merged
from davenport.times import Moment, instant
from davenport.topics import BRIEFING, SEARCH, Search


@dataclass(frozen=True)
class Day:
    date: datetime.date
    weekday: str
    now: datetime.datetime


@core.read("briefing", essential=True)
async def briefing(context: Context, date: Moment | None = None) -> Merged:
    """What needs attention today, or on a date: events and clashes, invitations, tasks due, unread
    mail, replies owed, birthdays."""
    now = context.now()
    day = instant(date or now, context.timezone).date()
    return Merged([Day(day, f"{day:%A}", now), *await context.ask(BRIEFING, day)])


@core.read("search")
async def search(
    context: Context,
    query: Annotated[str, MaxLen(500)],
    limit: Annotated[int, Ge(1), Le(50), "Of each kind"] = 5,
    passwords: Annotated[bool, "Also vault entries, without secrets"] = False,
) -> Merged:
    """The best contacts, events and messages for some words, when it is unclear where to look."""
    return Merged(await context.ask(SEARCH, Search(query, limit, passwords)))
