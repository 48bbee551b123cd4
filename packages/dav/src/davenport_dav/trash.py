"""Nextcloud's trash bin. While it holds a deleted event, that UID cannot be stored again."""

from urllib.parse import urljoin

from davenport import TooLarge, Unreachable
from davenport_dav import names, queries
from davenport_dav.client import Client, Refused
from davenport_dav.collections import Collection
from davenport_dav.components import parse
from davenport_dav.hrefs import last_segment
from davenport_dav.service import CALDAV


async def find(client: Client, calendar: Collection, data: bytes) -> str | None:
    """The URL in the trash bin of this calendar's entry with the same UID as `data`."""
    if not _bin(calendar) or not (identity := _identity(data)):
        return None
    body = queries.calendar_query(identity[0], names.CALENDAR_URI, CALDAV.data)
    try:
        answer = await client.report(_bin(calendar) + "objects", body, depth=1)
    except Unreachable:
        return None
    for each in answer.resources:
        is_ours = each.text(names.CALENDAR_URI) == last_segment(calendar.url)
        if is_ours and _identity(each.text(CALDAV.data).encode()) == identity:
            return answer.url_of(each)
    return None


async def holds_calendar(client: Client, calendar: Collection) -> bool:
    if not _bin(calendar):
        return False
    try:
        answer = await client.propfind(calendar.url, [names.RESOURCE_TYPE, names.DISPLAY_NAME])
    except Refused:
        return False
    return any(names.DELETED_CALENDAR in r.tags(names.RESOURCE_TYPE) for r in answer.resources)


def way_back(calendar: Collection) -> str:
    """Whatever is moved here is restored."""
    return _bin(calendar) + "restore/item"


def _bin(calendar: Collection) -> str:
    """Known by the path, because a URL that names one calendar never lists the home."""
    is_nextcloud = "/remote.php/dav/calendars/" in calendar.url
    return urljoin(calendar.url, "../trashbin/") if is_nextcloud else ""


def _identity(data: bytes) -> tuple[str, str] | None:
    try:
        entry = next(parse(data).walk(*names.ENTRY_COMPONENTS), None)
    except TooLarge:
        return None
    return (entry.name, entry.text("UID")) if entry else None
