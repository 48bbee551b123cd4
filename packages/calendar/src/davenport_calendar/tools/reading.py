"""Tools that read events."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import TYPE_CHECKING, Annotated

from annotated_types import Ge

from davenport import Accounts, DavenportError, Merged, Moment, Paging, report_gap, topics
from davenport_calendar.arguments import Addresses, Kind, Query
from davenport_calendar.mirror.batches import combined, page_of
from davenport_calendar.plugin import provider
from davenport_calendar.results import Events, Got, Person, Slots
from davenport_calendar.spans import Span
from davenport_dav.naming import Selection

if TYPE_CHECKING:
    from davenport_calendar.calendars import Calendars

WEEK = timedelta(days=7)
FIRST_DAY, LAST_DAY = date(3, 1, 1), date(9998, 1, 1)
MOST_BRIEFED = 15


@provider.read("calendar_list_events", essential=True)
async def list_events(
    accounts: Accounts[Calendars],
    paging: Paging,
    start: Annotated[Moment | None, "ISO date or time; default today"] = None,
    end: Annotated[Moment | None, "Exclusive; default a week later"] = None,
    calendars: Sequence[str] = (),
) -> Events:
    """List the events in a time range, one per occurrence, by start."""
    start = start or accounts.context.now().date()
    span = Span.of(start, end or start + WEEK, accounts.context.timezone)
    with Selection(calendars) as within:
        found = combined(await accounts.each(lambda each: each.events(span, paging, within)))
    page = page_of(found, paging)
    events = page.showing([hit.event for hit in page.items])
    return Events(events, span.start, span.end, found.warnings)


@provider.read("calendar_search", essential=True)
async def search(
    accounts: Accounts[Calendars],
    paging: Paging,
    query: Annotated[Query, "Words in the title, place, description or people"] = "",
    attendee: Annotated[Query, "Name or address"] = "",
    kind: Kind | None = None,
    start: Moment | None = None,
    end: Moment | None = None,
) -> Events:
    """Search events, tasks and notes in all calendars, over all time by default. Upcoming ones come
    first, then the latest past ones; a series appears once, at its next occurrence."""
    from davenport_calendar.mirror.search import Criteria

    zone, now = accounts.context.timezone, accounts.context.now()
    span = Span.of(start or FIRST_DAY, end or LAST_DAY, zone) if start or end else None
    criteria = Criteria(query, attendee, kind, span.interval if span else None)
    found = combined(await accounts.each(lambda each: each.search(criteria, now, paging)))
    page = page_of(found, paging)
    return Events(page.showing([match.event for match in page.items]), warnings=found.warnings)


@provider.read("calendar_get")
async def get(
    accounts: Accounts[Calendars],
    id: str,
    context: Annotated[bool, "Add who each attendee is, and the latest mail with them"] = False,
    offset: Annotated[int, "Into a long description"] = 0,
) -> Got:
    """Get one event, task or note in full. With context, it briefs you for a meeting."""
    got = await accounts.find(lambda account: account.get(id, offset))
    if not (context and got.event):
        return got
    everyone = filter(None, [got.event.organizer, *got.event.attendees])
    addresses = list(dict.fromkeys(each.address for each in everyone if not each.me))
    if len(addresses) > MOST_BRIEFED:
        report_gap(f"The context covers the first {MOST_BRIEFED} participants.")
    known: Sequence[Mapping[str, object]] = []
    try:
        if addresses:
            known = await accounts.context.ask(topics.ACQUAINTANCES, addresses[:MOST_BRIEFED])
    except DavenportError as error:
        report_gap(f"Left out the context ({error.code}): {error}")
    facts = {address: [each[address] for each in known if address in each] for address in addresses}
    return replace(got, context=[Merged([Person(a), *some]) for a, some in facts.items() if some])


@provider.read("calendar_find_free_slots", essential=True)
async def find_free_slots(
    accounts: Accounts[Calendars],
    paging: Paging,
    start: Moment,
    end: Annotated[Moment, "Exclusive"],
    duration_minutes: Annotated[int, Ge(1)],
    day_start: Annotated[str, "Default 09:00"] = "",
    day_end: Annotated[str, "Default 17:00"] = "",
    weekdays: Annotated[Sequence[str], "Default mon to fri"] = (),
    timezone: str = "",
    attendees: Annotated[Addresses, "Mail addresses whose time must be free too"] = (),
    busy: Annotated[bool, "Also list the busy periods"] = False,
) -> Slots:
    """Find stretches of free time of at least a duration, over all calendars."""
    from davenport_calendar.availability import find_slots
    from davenport_calendar.free_slots import Hours
    from davenport_calendar.timing import zone_called

    zone = zone_called(timezone, accounts.context.timezone)
    span = Span.of(start, end, zone)
    hours = Hours.of(span, day_start, day_end, weekdays, zone)
    return await find_slots(
        accounts, span, hours, duration_minutes, attendees, paging, show_busy=busy
    )
