"""Creating, renaming and deleting calendars."""

import re

from davenport import Accounts, Asks, Change, Conflict, Difference, InvalidInput, counted, fold
from davenport_calendar.calendars import Calendars
from davenport_calendar.changes import preview, sending
from davenport_calendar.ical.parts import KINDS
from davenport_dav.calendar_steps import CreateCalendar, DeleteCalendar, UpdateCalendar
from davenport_dav.collections import require_writable
from davenport_dav.destinations import collection_named

_COLOR = re.compile(r"#?([0-9A-F]{3}|[0-9A-F]{6}|[0-9A-F]{8})")


async def create(account: Calendars, name: str, color: str, kinds: list[str]) -> Change:
    if not (name := _name(name)):
        raise InvalidInput("A new calendar needs a name. To change one, give its id.")
    await _check_unused(account, name, None)
    components = [component for component, kind in KINDS.items() if f"{kind}s" in kinds]
    calendar = await account.store.new_collection(name, color=_color(color), components=components)
    return Change("Create 1 calendar", [CreateCalendar(calendar)], about=name)


async def update(accounts: Accounts[Calendars], id: str, name: str, color: str | None) -> Change:
    """A color of None stays as it is, and "" removes it."""
    name, color = _name(name), color and _color(color)
    if not name and color is None:
        raise InvalidInput("Nothing to change: give a name or a color.")
    calendar = await collection_named(accounts, id)
    if name:
        await _check_unused(accounts.with_key(calendar.account), name, calendar.id)
    step = UpdateCalendar(calendar, name or None, color)
    rows = preview.of_calendar(step)
    return Change(
        preview.changing(rows, "1 calendar"),
        [step],
        about=calendar.name,
        differences=rows,
        asks=Asks.CONFIRM,
    )


async def delete(accounts: Accounts[Calendars], id: str) -> Change:
    calendar = await collection_named(accounts, id)
    require_writable(calendar)
    contents = await accounts.with_key(calendar.account).store.contents(calendar)
    steps, held = [DeleteCalendar(calendar, contents)], counted(len(contents), "entry", "entries")
    return Change(
        f"Delete 1 calendar and the {held} in it",
        steps,
        about=calendar.name,
        differences=[Difference("calendar", f"{calendar.name} ({held})")],
        recipients=await sending.recipients(accounts, steps),
        caveat="An undo brings back its entries, but not whom it is shared with.",
    )


async def _check_unused(account: Calendars, name: str, own: str | None) -> None:
    for each in await account.store.collections():
        if each.id != own and fold(each.name) == fold(name):
            raise Conflict(f"The calendar {each.id} has that name already.")


def _name(text: str) -> str:
    return " ".join("".join(each if each >= " " else " " for each in text).split())


def _color(text: str) -> str:
    if not text:
        return ""
    if not (found := _COLOR.fullmatch(text.strip().upper())):
        raise InvalidInput("color must be hexadecimal, such as #1E90FF.")
    return "#" + ("".join(digit * 2 for digit in found[1]) if len(found[1]) == 3 else found[1])
