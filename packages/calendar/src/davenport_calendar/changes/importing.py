"""Adding the events of an attachment."""

import asyncio

from davenport import Accounts, Change, Conflict, NotFound, counted, topics
from davenport_calendar.calendars import Calendars, holds
from davenport_calendar.changes import preview, sending
from davenport_calendar.clashes import clashes
from davenport_calendar.edit.importing import importable
from davenport_calendar.ical.series import Series
from davenport_calendar.ical.times import local
from davenport_calendar.results import Saved
from davenport_dav.destinations import collection_named
from davenport_dav.previews import differences
from davenport_dav.steps import Create


async def import_file(accounts: Accounts[Calendars], id: str, calendar_name: str) -> Change:
    file = next(filter(None, await accounts.context.ask(topics.FILE, id)), None)
    if not file:
        raise NotFound("No attachment has that id. Take it from mail_read.")
    calendar = await collection_named(accounts, calendar_name, keep=holds("event"))
    account = accounts.with_key(calendar.account)
    zone, addresses = account.zone, await account.addresses()
    documents = await asyncio.to_thread(importable, file.content, addresses, account.now())
    if existing := await account.with_uids([each.uid for each in documents], None, complete=True):
        raise Conflict(
            f"The calendar has that event already, as {existing[0]}. An import never replaces one."
        )
    entries = [each.series for each in documents]
    facts = [preview.facts(each, each.own(each.main), zone) for each in entries]
    first = entries[0].own(entries[0].main)
    assert first
    steps = [Create(calendar, bytes(each.root)) for each in documents]
    telling = [step for step, each in zip(steps, entries, strict=True) if _reads_as_an_answer(each)]
    return Change(
        f"Add {counted(len(entries), 'event')} from an attachment, starting {facts[0]['start']}",
        steps,
        about=entries[0].main.summary,
        differences=[row for each in facts for row in differences({}, each)],
        recipients=await sending.recipients(accounts, telling),
        details=Saved(
            start=local(first.start, zone),
            end=local(first.end, zone),
            calendar=calendar.name,
            clashes=await clashes(accounts, entries[0], first, "", alone=False),
        ),
    )


def _reads_as_an_answer(series: Series) -> bool:
    """Cyrus takes an excluded occurrence as declined by the guest, and tells the organizer."""
    cancels = series.excluded or any(part.status == "cancelled" for part in series.parts)
    return bool(cancels and series.main.component.line("ATTENDEE"))
