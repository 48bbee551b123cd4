"""Creating, changing and deleting a calendar. Only a provider with this writer can."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from davenport import Conflict, Done, Forbidden, Json, Step, digest
from davenport_dav import multistatus, names, queries, trash
from davenport_dav.client import XML
from davenport_dav.collections import Collection, Item, require_writable
from davenport_dav.hrefs import version_of
from davenport_dav.ids import item_id
from davenport_dav.steps import encoded
from davenport_dav.writer import Writer, refusal

if TYPE_CHECKING:
    from davenport import Response

_PROPERTIES = {
    "name": names.DISPLAY_NAME,
    "color": names.COLOR,
    "description": names.CAL + "calendar-description",
    "timezone": names.TIMEZONE,
}


class CalendarWriter(Writer):
    async def create_calendar(self, calendar: Collection) -> None:
        values = {xml: text for key, xml in _PROPERTIES.items() if (text := getattr(calendar, key))}
        body = queries.make_calendar(values, calendar.components)
        response = await self._send("MKCALENDAR", calendar.url, XML, body)
        if response.status in (405, 501):
            raise Forbidden("The server does not let programs create a calendar there.")
        _require(response, 200, 201)

    async def update_calendar(self, calendar: Collection, fields: Mapping[str, str]) -> None:
        body = queries.proppatch({_PROPERTIES[key]: text for key, text in fields.items()})
        response = await self._send("PROPPATCH", calendar.url, XML, body)
        _require(response, 200, 204, 207)
        if response.status == 207 and multistatus.refuses_any(response.content):
            raise Forbidden("The server does not let this calendar's name or colour be changed.")

    async def delete_calendar(self, calendar: Collection) -> None:
        _require(await self._send("DELETE", calendar.url, {}), 200, 202, 204)

    async def restore_calendar(self, calendar: Collection) -> None:
        headers = {"Destination": trash.way_back(calendar)}
        _require(await self._send("MOVE", calendar.url, headers), 201, 204)


def _require(response: Response, *statuses: int) -> None:
    if response.status not in statuses:
        raise refusal(response, "calendar")


@dataclass(eq=False)
class CalendarStep(Step[CalendarWriter]):
    calendar: Collection

    @property
    def account(self) -> str:
        return self.calendar.account

    @property
    def items(self) -> Mapping[str, str]:
        return {}

    @property
    def collections(self) -> Sequence[str]:
        return [self.calendar.path]

    def _done(self) -> Done:
        return Done([self.calendar.id])

    async def _current(self, writer: Writer) -> Collection | None:
        return await writer.store.collection_by_id(self.calendar.id)


class CreateCalendar(CalendarStep):
    @property
    def record(self) -> Json:
        return {"kind": "create_calendar", "collection": self.calendar.id, "holding": {}}

    async def apply(self, writer: CalendarWriter) -> Done:
        await writer.create_calendar(self.calendar)
        return self._done()

    async def look_up(self, writer: CalendarWriter) -> Done | None:
        return self._done() if await self._current(writer) else None


@dataclass(eq=False)
class RestoreCalendar(CreateCalendar):
    """Takes a calendar out of Nextcloud's trash bin, with all that was in it."""

    contents: Sequence[Item] = field(repr=False)

    @property
    def bodies(self) -> list[bytes]:
        return [item.data for item in self.contents]

    @property
    def record(self) -> Json:
        return {**super().record, "holding": versions(self.contents)}

    async def apply(self, writer: CalendarWriter) -> Done:
        await writer.restore_calendar(self.calendar)
        return self._done()


@dataclass(eq=False)
class UpdateCalendar(CalendarStep):
    """None leaves a field as it is, and "" removes it."""

    name: str | None = None
    color: str | None = None

    def __post_init__(self) -> None:
        require_writable(self.calendar)

    @property
    def fields(self) -> dict[str, str]:
        given = {"name": self.name, "color": self.color}
        return {key: text for key, text in given.items() if text is not None}

    @property
    def items(self) -> Mapping[str, str]:
        return {self.calendar.id: digest(self.calendar.name, self.calendar.color, length=12)}

    @property
    def record(self) -> Json:
        before = {key: getattr(self.calendar, key) for key in self.fields}
        kind = {"kind": "update_calendar", "collection": self.calendar.id}
        return {**kind, "before": before, "written": self.fields}

    async def apply(self, writer: CalendarWriter) -> Done:
        await writer.update_calendar(self.calendar, self.fields)
        return self._done()

    async def look_up(self, writer: CalendarWriter) -> Done | None:
        current = await self._current(writer)
        return self._done() if current and has_fields(current, self.fields) else None


@dataclass(eq=False)
class DeleteCalendar(CalendarStep):
    """`contents` must be all that the calendar holds when the step is applied."""

    contents: Sequence[Item] = field(repr=False)

    def __post_init__(self) -> None:
        require_writable(self.calendar)

    @property
    def bodies(self) -> list[bytes]:
        return [item.data for item in self.contents]

    @property
    def items(self) -> Mapping[str, str]:
        held = sorted(f"{id} {version}" for id, version in versions(self.contents).items())
        return {self.calendar.id: digest(*held, length=24)}

    @property
    def record(self) -> Json:
        contents = [[item.href, item.etag, encoded(item.data)] for item in self.contents]
        kind = {"kind": "delete_calendar", "collection": self.calendar.id}
        return {**kind, "calendar": asdict(self.calendar), "contents": contents}

    async def apply(self, writer: CalendarWriter) -> Done:
        # A collection has no ETag to make the request conditional on.
        members = await writer.store.live.members(self.calendar)
        now = {
            item_id(self.calendar.id, each.href): version_of(each.etag or "") for each in members
        }
        if now != versions(self.contents):
            raise Conflict("The calendar's entries changed meanwhile. Look again, then decide.")
        await writer.delete_calendar(self.calendar)
        return self._done()

    async def look_up(self, writer: CalendarWriter) -> Done | None:
        return None if await self._current(writer) else self._done()


def versions(contents: Sequence[Item]) -> dict[str, str]:
    return {item.id: version_of(item.etag) for item in contents}


def has_fields(calendar: Collection, fields: Mapping[str, str]) -> bool:
    """Servers give a colour back in capitals, or with its opacity added."""
    color = fields.get("color", calendar.color)
    same_color = calendar.color[:7].lower() == color[:7].lower()
    return same_color and calendar.name == fields.get("name", calendar.name).strip()
