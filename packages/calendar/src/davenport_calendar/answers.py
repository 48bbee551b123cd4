"""What the calendar contributes to core's own tools."""

from __future__ import annotations

from typing import TYPE_CHECKING

from davenport import topics
from davenport_calendar.plugin import provider

if TYPE_CHECKING:
    from davenport_calendar.calendars import Calendars


@provider.answers(topics.STATUS)
async def status(account: Calendars, _: None) -> topics.Health:
    return await account.store.status()


@provider.answers(topics.SYNC)
async def sync(account: Calendars, progress: topics.Progress) -> None:
    await account.store.sync(progress)
