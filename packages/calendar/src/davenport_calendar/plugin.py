"""The provider, on which the tool modules declare themselves."""

from typing import TYPE_CHECKING

from davenport import Account, Connection, Provider
from davenport_calendar.settings import CalDavSettings

if TYPE_CHECKING:
    from davenport_calendar.calendars import Calendars
    from davenport_dav.calendar_steps import CalendarWriter


def connect(account: Account[CalDavSettings]) -> Connection[Calendars, CalendarWriter]:
    from davenport_calendar.calendars import Calendars
    from davenport_calendar.mirror.index import INDEX
    from davenport_dav import connection
    from davenport_dav.calendar_steps import CalendarWriter
    from davenport_dav.service import CALDAV

    store, writer = connection.connect(account, CALDAV, INDEX, CalendarWriter)
    return Connection(Calendars(account, store), writer, store.allows)


provider = Provider("calendar", prefix="CALDAV_", settings=CalDavSettings, connect=connect)
