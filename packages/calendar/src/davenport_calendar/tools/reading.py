"""Tools that read events."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

from davenport import Accounts, Moment, Paging
from davenport_calendar.plugin import provider
from davenport_calendar.results import Events, Got
from davenport_calendar.spans import Span

if TYPE_CHECKING:
    from davenport_calendar.calendars import Calendars

WEEK = timedelta(days=7)


@provider.read("calendar_list_events", essential=True)
async def list_events(
    accounts: Accounts[Calendars],
    paging: Paging,
    start: Annotated[Moment | None, "ISO date or time; default today"] = None,
    end: Annotated[Moment | None, "Exclusive; default a week later"] = None,
    calendars: Sequence[str] = (),
) -> Events:
    """List the events in a time range, one per occurrence, by start."""
    from davenport_dav.collections import Selection

    start = start or accounts.context.now().date()
    span = Span.of(start, end or start + WEEK, accounts.context.timezone)
    with Selection(calendars) as within:
        found = await accounts.each(lambda account: account.events(span, paging, within))
    hits = [hit for each in found for hit in each.value.hits]
    page = paging.cut(hits, key=lambda hit: hit.key, total=sum(each.value.total for each in found))
    warnings = [warning for each in found for warning in each.warnings]
    return Events(page.showing([hit.event for hit in page.items]), span.start, span.end, warnings)


@provider.read("calendar_get")
async def get(accounts: Accounts[Calendars], id: str, offset: int = 0) -> Got:
    """Get one event, task or note in full: description, attendees, alarms, recurrence."""
    return await accounts.find(lambda account: account.get(id, offset))
