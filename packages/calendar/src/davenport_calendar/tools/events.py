"""Tools that write events."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from davenport import Accounts, Asks, Change, Entry, Spread
from davenport_calendar.arguments import EventChanges, NewEvent, SeriesScope
from davenport_calendar.plugin import provider

if TYPE_CHECKING:
    from davenport_calendar.calendars import Calendars


@provider.write("calendar_create_event", sometimes_asks=True, essential=True)
async def create_event(accounts: Accounts[Calendars], new: Annotated[NewEvent, Spread]) -> Change:
    """Create an event, and report what it clashes with."""
    from davenport_calendar.changes import events

    return await events.create(accounts, new)


@provider.write("calendar_update_event", asks=Asks.CONFIRM, essential=True)
async def update_event(
    accounts: Accounts[Calendars],
    id: str,
    new: Annotated[EventChanges, Spread],
    scope: SeriesScope = None,
    clear: Sequence[Literal["location", "description", "recurrence", "alarms", "attendees"]] = (),
) -> Change:
    """Change or reschedule an event. Fields not given stay. Attendees may be mailed."""
    from davenport_calendar.changes import events

    return await events.update(accounts, id, scope, new, clear)


@provider.write("calendar_delete", asks=Asks.CONFIRM)
async def delete(accounts: Accounts[Calendars], id: str, scope: SeriesScope = None) -> Change:
    """Delete an event, task or note. Participants may be mailed."""
    from davenport_calendar.changes import events

    return await events.delete(accounts, id, scope)


@provider.write("calendar_respond", asks=Asks.PERSON)
async def respond(
    accounts: Accounts[Calendars],
    id: str,
    answer: Literal["accepted", "declined", "tentative"],
    scope: SeriesScope = None,
) -> Change:
    """Answer an invitation that is in the calendar."""
    from davenport_calendar.changes import events

    return await events.respond(accounts, id, answer, scope)


@provider.write("calendar_import", asks=Asks.CONFIRM)
async def import_(
    accounts: Accounts[Calendars],
    file: Annotated[str, "An .ics attachment's id, from mail_read"],
    calendar: str = "",
) -> Change:
    """Add an invitation or booking from a mail attachment, unanswered."""
    from davenport_calendar.changes import importing

    return await importing.import_file(accounts, file, calendar)


@provider.undo
async def undo(accounts: Accounts[Calendars], entries: Sequence[Entry]) -> Change:
    from davenport_calendar.changes import undo

    return await undo.undo(accounts, entries)
