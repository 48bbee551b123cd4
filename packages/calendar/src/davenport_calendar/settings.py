"""The CALDAV_* settings."""

from typing import ClassVar

from davenport import AllowList
from davenport_dav import DavSettings


class CalDavSettings(DavSettings):
    allow_list_field: ClassVar[str] = "calendars"
    default_field: ClassVar[str] = "default_calendar"

    calendars: AllowList = None
    default_calendar: str = ""
