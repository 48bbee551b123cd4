"""Tools for calendars themselves."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Literal

from annotated_types import MaxLen

from davenport import Accounts, Asks, Change, Paging, fold
from davenport_calendar.plugin import provider
from davenport_calendar.results import CalendarList

if TYPE_CHECKING:
    from davenport_calendar.calendars import Calendars


@provider.read("calendar_list_calendars")
async def list_calendars(accounts: Accounts[Calendars], paging: Paging) -> CalendarList:
    """List the calendars and task lists."""
    found = list(chain(*await accounts.each(lambda account: account.calendars())))
    if len(accounts) == 1:
        found = [replace(each, account="") for each in found]
    return CalendarList(paging.cut(found, key=lambda each: (fold(each.name)[:30], each.id)))


@provider.write("calendar_save_calendar", sometimes_asks=True)
async def save_calendar(
    accounts: Accounts[Calendars],
    id: str = "",
    name: Annotated[str, MaxLen(200)] = "",
    color: Annotated[str, "#RRGGBB"] = "",
    holds: Annotated[
        Sequence[Literal["events", "tasks", "notes"]], "For a new one; default all"
    ] = ("events", "tasks", "notes"),
    clear: Sequence[Literal["color"]] = (),
) -> Change:
    """Create a calendar or, with id, rename or recolour one."""
    from davenport_calendar.changes import collections

    if id:
        return await collections.update(accounts, id, name, "" if clear else color or None)
    return await collections.create(accounts.one, name, color, list(holds))


@provider.write("calendar_delete_calendar", asks=Asks.PERSON)
async def delete_calendar(accounts: Accounts[Calendars], id: str) -> Change:
    """Delete a calendar and everything in it."""
    from davenport_calendar.changes import collections

    return await collections.delete(accounts, id)
