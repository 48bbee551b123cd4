"""Taking a change back. That is a write like any other, and may send mail like any other."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from davenport import Accounts, Change, Difference, Entry, Step
from davenport_calendar.calendars import Calendars
from davenport_calendar.changes import preview, sending
from davenport_calendar.edit.document import Document
from davenport_calendar.edit.finishing import superseding
from davenport_calendar.ical import people
from davenport_calendar.ical.series import read_series
from davenport_dav.calendar_steps import (
    CalendarStep,
    CreateCalendar,
    DeleteCalendar,
    UpdateCalendar,
)
from davenport_dav.components import parse
from davenport_dav.reversal import reverse
from davenport_dav.steps import Create, Delete, ItemStep, Move, Replace

MOST_SHOWN = 5

_WORDS: dict[type, str] = {
    CreateCalendar: "restore {} calendar",
    UpdateCalendar: "change back {} calendar",
    DeleteCalendar: "delete {} calendar",
    Create: "restore {} calendar item",
    Replace: "change back {} calendar item",
    Move: "move back {} calendar item",
    Delete: "delete {} calendar item",
}


async def undo(accounts: Accounts[Calendars], entries: Sequence[Entry]) -> Change:
    steps = await reverse(lambda key: accounts.with_key(key).store, entries)
    now = accounts.context.now()
    addresses = {
        key: await accounts.with_key(key).addresses() for key in {s.account for s in steps}
    }

    def describe() -> tuple[list[Difference], set[str]]:
        for step in steps:
            if isinstance(step, Create | Replace):
                step.data = _newest(step, addresses[step.account], now)
        rows = [row for step in steps[:MOST_SHOWN] for row in _differences(step, now)]
        # Joining a split series again removes its second half, which is still just an update.
        rejoins = any(isinstance(step, Replace) for step in steps)
        return rows, {_tool(step) for step in steps if not (rejoins and isinstance(step, Delete))}

    rows, tools = await asyncio.to_thread(describe)
    counts = {
        words: sum(isinstance(step, kind) for step in steps) for kind, words in _WORDS.items()
    }
    phrases = (words.format(count) + "s" * (count > 1) for words, count in counts.items() if count)
    return Change(
        " and ".join(phrases).capitalize(),
        steps,
        differences=rows,
        recipients=await sending.recipients(accounts, steps),
        acts_as=sorted(tools),
    )


def _newest(step: Create | Replace, addresses: Sequence[str], now: datetime) -> bytes:
    """A meeting that the person organizes comes back under a higher SEQUENCE than any sent."""
    root = parse(step.data)
    entries = read_series(root)
    replaced = read_series(parse(step.before or b""))
    parts = [part for each in entries + replaced for part in each.parts]
    invites = any(part.component.line("ATTENDEE") for part in parts)
    if len(entries) != 1 or not invites or people.is_guest(entries[0].main.component, addresses):
        return step.data
    # A cancellation went out with a number of its own.
    number = max(part.sequence for part in parts) + (1 if replaced else 2)
    return bytes(superseding(Document.open(root, entries[0]), number, now).root)


def _differences(step: Step[Any], now: datetime) -> list[Difference]:
    assert now.tzinfo
    if isinstance(step, Move):
        return [Difference("calendar", step.item.collection.name, step.destination.name)]
    if isinstance(step, ItemStep):
        return preview.between(step.before, step.after, now.tzinfo)
    assert isinstance(step, CalendarStep)
    calendar = step.calendar
    if isinstance(step, UpdateCalendar):
        return preview.of_calendar(step)
    sides = (calendar.name, "") if isinstance(step, DeleteCalendar) else ("", calendar.name)
    return [Difference("calendar", *sides)]


def _tool(step: Step[Any]) -> str:
    """The tool whose level and filters the step falls under."""
    if isinstance(step, CalendarStep):
        return f"calendar_{'delete' if isinstance(step, DeleteCalendar) else 'save'}_calendar"
    if isinstance(step, Delete):
        return "calendar_delete"
    assert isinstance(step, ItemStep)
    kind = next((each.kind for each in read_series(parse(step.after or b""))), "event")
    if kind != "event":
        return f"calendar_save_{kind}"
    return "calendar_create_event" if isinstance(step, Create) else "calendar_update_event"
