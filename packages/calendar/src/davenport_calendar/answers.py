"""What the calendar contributes to core's own tools."""

from datetime import date
from typing import TYPE_CHECKING

from davenport import Accounts, topics
from davenport_calendar.plugin import provider

if TYPE_CHECKING:
    from davenport_calendar.calendars import Calendars


@provider.answers(topics.STATUS)
async def status(account: Calendars, _: None) -> topics.Health:
    return await account.store.status()


@provider.answers(topics.SYNC)
async def sync(account: Calendars, progress: topics.Progress) -> None:
    await account.store.sync(progress)


@provider.answers(topics.CHANGES, needs="calendar_list_events")
async def changes(account: Calendars, since: topics.Since) -> topics.Feed:
    return await account.changes(since)


@provider.answers(topics.BRIEFING, needs="calendar_list_events")
async def day_events(accounts: Accounts[Calendars], day: date) -> object:
    from davenport_calendar import overview

    return await overview.day_events(accounts, day)


@provider.answers(topics.BRIEFING, needs="calendar_list_tasks")
async def day_tasks(accounts: Accounts[Calendars], day: date) -> object:
    from davenport_calendar import overview

    return await overview.day_tasks(accounts, day)


@provider.answers(topics.SEARCH, needs="calendar_search")
async def search(accounts: Accounts[Calendars], asked: topics.Search) -> object:
    from davenport_calendar import overview

    return await overview.search(accounts, asked.query, asked.limit)


@provider.answers(topics.PERSON, needs="calendar_search")
async def meetings(accounts: Accounts[Calendars], who: topics.Identity) -> object:
    from davenport_calendar import overview

    return await overview.meetings(accounts, [each.lower() for each in who.addresses])
