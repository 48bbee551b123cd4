"""The provider, on which the tool modules declare themselves."""

from __future__ import annotations

from typing import TYPE_CHECKING

from davenport import Account, Connection, Provider
from davenport_calendar.settings import CalDavSettings

if TYPE_CHECKING:
    from davenport_calendar.calendars import Calendars


def connect(account: Account[CalDavSettings]) -> Connection[Calendars, None]:
    from davenport_calendar.calendars import Calendars

    return Connection(Calendars(account))


provider = Provider("calendar", prefix="CALDAV_", settings=CalDavSettings, connect=connect)
