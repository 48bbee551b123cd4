"""Tools for calendars themselves."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from davenport import Accounts, Paging, fold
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
