"""The calendar's share of the briefing, of what is known about a person, and of a search."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from davenport import Accounts, Paging, instant
from davenport_calendar.calendars import Calendars
from davenport_calendar.clashes import marked
from davenport_calendar.mirror.batches import Batch, combined
from davenport_calendar.mirror.labels import short
from davenport_calendar.mirror.search import COMING, Criteria, Match
from davenport_calendar.results import DayEvents, DayTasks, Event, Found, Meetings, Met
from davenport_calendar.spans import Span

MOST_EVENTS = 10
MOST_WITH_PLACES = 6
MOST_INVITATIONS = 3
MOST_TASKS = 4
BRIEF = 60


async def day_events(accounts: Accounts[Calendars], day: date) -> DayEvents:
    span = Span.of(day, day, accounts.context.timezone)
    days = await accounts.each(lambda account: account.day(span, MOST_INVITATIONS))
    found = combined([each.events for each in days])
    wanted = [hit for hit in found.rows if hit.event.my_answer != "declined"]
    # On a day too full to list, what is over gives way to what is still to come.
    now = accounts.context.now().timestamp()
    kept = sorted(wanted, key=lambda hit: hit.end <= now)[:MOST_EVENTS]
    events = [event for hit, event in zip(wanted, marked(wanted), strict=True) if hit in kept]
    if len(events) > MOST_WITH_PLACES:
        events = [replace(each, location="") for each in events]
    invitations, more = _best(combined([each.invitations for each in days]), MOST_INVITATIONS)
    return DayEvents(
        events=list(map(_brief, events)),
        more_events=found.total - (len(found.rows) - len(wanted)) - len(events) or None,
        invitations=[
            replace(_brief(each.event), end=None, location="", my_answer="") for each in invitations
        ],
        more_invitations=more,
    )


async def day_tasks(accounts: Accounts[Calendars], day: date) -> DayTasks:
    before = instant(day + timedelta(days=1), accounts.context.timezone)
    found = combined(await accounts.each(lambda each: each.tasks(before, False, Paging(500))))
    # The day's own tasks come first, so that those overdue for years do not bury them.
    latest = sorted(found.rows, key=lambda each: (-each.key[1], each.key[2:]))[:MOST_TASKS]
    tasks = [
        replace(each.task, summary=short(each.task.summary, BRIEF), calendar="") for each in latest
    ]
    return DayTasks(tasks, found.total - len(tasks) or None)


async def search(accounts: Accounts[Calendars], query: str, limit: int) -> Found:
    found = await _search(accounts, Criteria(query=query), limit)
    best, more = _best(found, limit)
    return Found([each.event for each in best], more)


async def meetings(accounts: Accounts[Calendars], addresses: Sequence[str]) -> Met | None:
    if not addresses:
        return None
    together = Criteria(kind="event", addresses=addresses)
    searches = (_search(accounts, each, 1) for each in (replace(together, past=True), together))
    (past, _), (nearest, _) = (_best(each, 1) for each in await asyncio.gather(*searches))
    coming = next((each.event for each in nearest if each.key[1] == COMING), None)
    return Met(Meetings(last=past[0].event if past else None, next=coming))


async def _search(accounts: Accounts[Calendars], criteria: Criteria, limit: int) -> Batch[Match]:
    now = accounts.context.now()
    return combined(await accounts.each(lambda each: each.search(criteria, now, Paging(limit))))


def _best(found: Batch[Match], limit: int) -> tuple[list[Match], int | None]:
    """The first few, and how many more there are."""
    best = found.rows[:limit]
    return best, found.total - len(best) or None


def _brief(event: Event) -> Event:
    summary, location = short(event.summary, BRIEF), short(event.location, BRIEF)
    return replace(event, summary=summary, location=location, calendar="")
