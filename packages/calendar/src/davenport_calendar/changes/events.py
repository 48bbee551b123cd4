"""Creating, updating, deleting and answering events."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, tzinfo

from davenport import (
    Accounts,
    Change,
    Difference,
    Forbidden,
    InvalidInput,
    NotConfigured,
    Own,
    counted,
    instant,
)
from davenport_calendar import timing
from davenport_calendar.arguments import EventChanges, NewEvent, Scope
from davenport_calendar.calendars import Calendars, holds
from davenport_calendar.changes import preview, sending
from davenport_calendar.changes.storing import destination, naming, owned, storing
from davenport_calendar.clashes import clashes
from davenport_calendar.edit import events, occurrences
from davenport_calendar.edit.document import Document
from davenport_calendar.edit.fields import Fields
from davenport_calendar.edit.finishing import finish
from davenport_calendar.entries import Fetched
from davenport_calendar.ical import people
from davenport_calendar.ical.series import Occurrence, Series
from davenport_calendar.ical.times import local, zone_of
from davenport_calendar.results import Saved
from davenport_dav.destinations import collection_named
from davenport_dav.previews import differences
from davenport_dav.steps import Create, Delete, ItemStep, Replace

_NO_SCHEDULING = "This server does not seem to send {} itself, so the others may not hear of this."
_NOT_YOURS = (
    "Someone else organizes this event, so {}. If it is yours, add the organizer's address to "
    "DAVENPORT_EMAIL."
)
_VERBS = {"accepted": "Accept", "declined": "Decline", "tentative": "Tentatively accept"}


async def create(accounts: Accounts[Calendars], new: NewEvent) -> Change:
    zone = timing.zone_called(new.timezone, accounts.context.timezone)
    start, length = timing.of_new(new.start, new.end, zone)
    guests = sending.guests(new.attendees)
    calendar = await collection_named(accounts, new.calendar, keep=holds("event"))
    account = accounts.with_key(calendar.account)
    addresses, now = await account.addresses(), account.now()
    fields = Fields(
        new.summary, new.location, new.description, alarms=new.alarms, free=new.free, add=guests
    )
    _check_series_start(start, bool(new.recurrence))
    wish = events.Update(
        fields, start, length, new.recurrence or None, _organizer(addresses, fields)
    )

    def build() -> tuple[Document, bytes]:
        document = events.update(Document.new("VEVENT", now), None, "series", wish).document
        return document, finish(document, None, now, addresses)

    document, data = await asyncio.to_thread(build)
    series, steps = document.series, [Create(calendar, data)]
    first = series.own(series.main)
    recipients = await sending.recipients(accounts, steps)
    saved = await _saved(accounts, series, first, calendar.name, "", alone=False)
    return Change(
        f"Create {_what(series, 'series', first, account.zone)}",
        steps,
        about=new.summary,
        differences=differences({}, preview.facts(series, first, account.zone)),
        recipients=recipients,
        details=replace(saved, note=await _note(account, recipients, "invitations")),
    )


async def update(
    accounts: Accounts[Calendars],
    id: str,
    scope: Scope | None,
    new: EventChanges,
    clear: Sequence[str],
) -> Change:
    if new == EventChanges() and not clear:
        raise InvalidInput("Nothing to change: give at least one field.")
    account, fetched = await owned(accounts, id, "event")
    old, named, zone = fetched.series, fetched.occurrence, account.zone
    target = await destination(accounts, fetched, new.calendar)
    slot, scope = _scope(fetched, scope)
    addresses, now = await account.addresses(), account.now()
    wish = _wish(fetched, scope, new, clear, addresses, zone)
    _check_series_start(wish.start, bool(wish.rule) or (old.recurring and scope != "occurrence"))
    if target and scope == "occurrence":
        raise InvalidInput("One occurrence cannot move to another calendar. Use another scope.")

    def build() -> tuple[events.Updated, list[ItemStep]]:
        result = events.update(Document.open(fetched.root, old), slot, scope, wish)
        if not result.head:
            data = finish(result.document, old, now, addresses)
            return result, storing(fetched, data, target)
        # The new series is made first: if ending the old one fails, nothing is lost.
        rest = Create(
            target or fetched.item.collection, finish(result.document, None, now, addresses)
        )
        return result, [rest, Replace(fetched.item, finish(result.head, old, now, addresses))]

    result, steps = await asyncio.to_thread(build)
    is_guest = people.is_guest(fetched.part.component, addresses)
    if is_guest and old.main.component.line("ATTENDEE") and result.head:
        raise Forbidden(_NOT_YOURS.format("it cannot be split; use occurrence or series"))
    series = result.document.series
    found = series.at(result.slot) if result.slot is not None else None
    ref = fetched.ref.at(found.slot if found and fetched.ref.slot is not None else None)
    found = found or series.own(series.main)
    calendar = target or fetched.item.collection
    rows = differences(preview.facts(old, named, zone), preview.facts(series, found, zone))
    if wish.rule is None and not wish.start:  # A split only shares out the COUNT.
        rows = [row for row in rows if row.field != "recurrence"]
    rows += [Difference("calendar", fetched.item.collection.name, target.name)] if target else []
    recipients = await sending.recipients(accounts, steps)
    retimed = wish.start or wish.length or wish.rule
    saved = await _saved(
        accounts,
        series,
        found if retimed else None,
        calendar.name,
        ref.item,
        alone=scope == "occurrence",
    )
    return Change(
        preview.changing(rows, _what(old, scope, named, zone)),
        naming(steps, replace(ref, nth=0) if result.head else ref),
        about=fetched.part.summary,
        differences=rows,
        recipients=recipients,
        caveat=_caveat(old, wish, result, is_guest=is_guest),
        details=replace(saved, note=await _note(account, recipients, "updates")),
    )


async def delete(accounts: Accounts[Calendars], id: str, scope: Scope | None) -> Change:
    account, fetched = await owned(accounts, id, None)
    old, named = fetched.series, fetched.occurrence
    if old.kind != "event" and scope not in (None, "series") and old.recurring:
        raise InvalidInput("A task or note is deleted whole. To skip an instance, mark it done.")
    slot, scope = _scope(fetched, scope if old.kind == "event" else "series")
    addresses, now = await account.addresses(), account.now()

    def build() -> ItemStep:
        left = events.delete(Document.open(fetched.root, old), slot, scope)
        if left.is_empty and fetched.alone:
            return Delete(fetched.item)
        return Replace(fetched.item, finish(left, old, now, addresses))

    steps = [await asyncio.to_thread(build)]
    return Change(
        f"Delete {_what(old, scope, named, account.zone)}",
        naming(steps, fetched.ref),
        about=fetched.part.summary,
        differences=differences(preview.facts(old, named, account.zone), {}),
        recipients=await sending.recipients(accounts, steps),
    )


async def respond(
    accounts: Accounts[Calendars], id: str, answer: str, scope: Scope | None
) -> Change:
    account, fetched = await owned(accounts, id, "event")
    old, named = fetched.series, fetched.occurrence
    slot, scope = _scope(fetched, scope)
    addresses = await account.addresses()
    mine = [each for each in people.attendees(fetched.part.component) if each.address in addresses]
    if not mine or not people.is_guest(fetched.part.component, addresses):
        raise InvalidInput(
            "This is not an invitation to you. If it came to another address of yours, add that "
            "to DAVENPORT_EMAIL."
        )
    document = Document.open(fetched.root, old)
    answered = await asyncio.to_thread(events.respond, document, slot, scope, addresses, answer)
    settled = scope == "occurrence" and all(each.answer == answer for each in mine)
    steps = [] if settled else storing(fetched, bytes(answered.root), None)
    recipients = await sending.recipients(accounts, steps)
    return Change(
        f"{_VERBS[answer]} {_what(old, scope, named, account.zone)}",
        naming(steps, fetched.ref),
        about=fetched.part.summary,
        differences=[Difference("your answer", mine[0].answer, answer)],
        recipients=recipients,
        details=Saved(note=await _note(account, recipients, "answers")),
    )


def _scope(fetched: Fetched, scope: Scope | None) -> tuple[int | None, Scope]:
    """The slot that a call is about, if the entry repeats, and how far the call reaches."""
    if not (fetched.series.recurring and fetched.occurrence):
        return None, "series"
    if scope is None:
        raise InvalidInput("This event repeats. Say which scope: occurrence, following or series.")
    if scope != "series" and fetched.ref.slot is None:
        raise InvalidInput(
            "That id names the whole series. Take the occurrence's id from calendar_list_events."
        )
    return fetched.occurrence.slot, scope


def _wish(
    fetched: Fetched,
    scope: Scope,
    new: EventChanges,
    clear: Sequence[str],
    addresses: Sequence[str],
    zone: tzinfo,
) -> events.Update:
    def given(name: str, value: str) -> str | None:
        return "" if name in clear else value or None

    fields = Fields(
        summary=new.summary or None,
        location=given("location", new.location),
        description=given("description", new.description),
        append=new.append_description,
        alarms=() if "alarms" in clear else new.alarms or None,
        free=new.free,
        attendees=() if "attendees" in clear else sending.guests(new.attendees) or None,
        add=sending.guests(new.add_attendees),
        remove=sending.guests(new.remove_attendees),
    )
    components = [part.component for part in fetched.series.parts]
    if fields.changes_attendees and people.is_guest(fetched.part.component, addresses):
        raise Forbidden(_NOT_YOURS.format("only they can change who is invited"))
    invited = {each.address for component in components for each in people.attendees(component)}
    if strangers := [each.address for each in fields.remove if each.address not in invited]:
        raise InvalidInput(f"{strangers[0]} is not an attendee. See calendar_get.")
    hosts = [host.address for each in components if (host := people.organizer(each))]
    named, clock = fetched.occurrence, zone_of(fetched.series.start)
    if named and clock and zone_of(named.start) and scope != "occurrence":
        # An exception may be on another clock than the series that it is about to move.
        named = replace(named, start=instant(named.start, clock))
    start, length = timing.of_change(named, new.start, new.end, new.timezone, zone)
    rule = given("recurrence", new.recurrence)
    if rule and named and not (fetched.series.recurring or new.timezone):
        start = timing.on_home_clock(start or named.start, zone) or start
    return events.Update(fields, start, length, rule, _organizer([*hosts, *addresses], fields))


def _organizer(addresses: Sequence[str], fields: Fields) -> str:
    address = next((each for each in addresses if "@" in each), "")
    if fields.invites and not address:
        raise NotConfigured("Inviting someone takes your own address. Set DAVENPORT_EMAIL.")
    return address


def _check_series_start(start: date | None, repeats: bool) -> None:
    if repeats and isinstance(start, datetime) and start.fold:
        raise InvalidInput("A series cannot start in the hour that a clock change repeats.")


def _what(series: Series, scope: Scope, named: Occurrence | None, zone: tzinfo) -> str:
    when = preview.spoken(named.start if named else None, zone)
    if not series.recurring or series.kind != "event":
        return f"1 {series.kind}" + (f" on {when}" if when and series.kind == "event" else "")
    if scope == "occurrence":
        return f"the occurrence on {when} of a repeating event"
    if scope == "following" and named and occurrences.has_earlier(series, named.slot or 0):
        return f"the occurrences from {when} on of a repeating event"
    return "every occurrence of a repeating event"


def _caveat(old: Series, wish: events.Update, result: events.Updated, *, is_guest: bool) -> str:
    documents = filter(None, [result.document, result.head])
    lost = len(old.exceptions) - sum(len(each.series.exceptions) for each in documents)
    stops = old.recurring and wish.rule == ""
    sentences = [
        stops and f"All {'later' if result.head else 'other'} occurrences are removed.",
        lost > 0
        and not stops
        and f"The new rule drops {counted(lost, 'separately changed occurrence')}.",
        is_guest and "Someone else organizes it, so only your copy changes.",
    ]
    return " ".join(each for each in sentences if each)


async def _saved(
    accounts: Accounts[Calendars],
    series: Series,
    found: Occurrence | None,
    calendar: str,
    item: str,
    *,
    alone: bool,
) -> Saved:
    if not found:
        return Saved(calendar=calendar)
    zone = accounts.context.timezone
    return Saved(
        start=local(found.start, zone),
        end=local(found.end, zone),
        recurrence=series.rules[0].text if series.rules and not alone else "",
        calendar=calendar,
        clashes=await clashes(accounts, series, found, item, alone=alone),
    )


async def _note(account: Calendars, recipients: Sequence[str], what: str) -> Own | None:
    silent = recipients and not (await account.store.principal()).scheduling
    return Own(_NO_SCHEDULING.format(what)) if silent else None
