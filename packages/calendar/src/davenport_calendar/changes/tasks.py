"""Saving tasks and notes."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, tzinfo

from davenport import Accounts, Asks, Change, Difference, Forbidden, InvalidInput
from davenport_calendar import reminders, timing
from davenport_calendar.arguments import TaskChanges, Writing
from davenport_calendar.calendars import Calendars, holds
from davenport_calendar.changes import preview, sending
from davenport_calendar.changes.storing import destination, naming, owned, storing
from davenport_calendar.edit import occurrences, tasks
from davenport_calendar.edit.document import Document
from davenport_calendar.edit.fields import Fields
from davenport_calendar.edit.finishing import finish
from davenport_calendar.edit.repeating import set_rule
from davenport_calendar.entries import Fetched
from davenport_calendar.ical import todos
from davenport_calendar.ical.series import Series
from davenport_calendar.ical.times import local
from davenport_calendar.refs import Ref
from davenport_calendar.results import Saved
from davenport_dav.collections import Collection
from davenport_dav.destinations import collection_named
from davenport_dav.previews import Facts, differences
from davenport_dav.steps import Create, ItemStep

MOST_LEVELS = 20


@dataclass(frozen=True, slots=True)
class _Place:
    account: Calendars
    calendar: Collection
    fetched: Fetched | None


async def save_task(
    accounts: Accounts[Calendars], writing: Writing, new: TaskChanges, clear: Sequence[str]
) -> Change:
    parent = (await owned(accounts, new.parent, "task"))[1] if new.parent else None
    if parent and not writing.id and not writing.calendar:
        writing = replace(writing, calendar=parent.item.collection.id)
    place = await _place(accounts, writing, "task", changes=bool(clear) or new != TaskChanges())
    if reminders.is_upgraded(place.calendar):
        raise Forbidden(reminders.OUT_OF_REACH)
    if parent:
        await _check_parent(place, parent)
    now = place.account.now()
    due = new.due and timing.exact(new.due, timing.zone_called("", place.account.zone))

    def edit(document: Document) -> Document:
        if "recurrence" in clear and (shown := todos.shown_instance(document.series, now)):
            document = occurrences.single(document, shown.occurrence)
        if due or "due" in clear:
            document = tasks.with_due(document, due, now, new_rule=bool(new.recurrence))
        if new.recurrence:
            document = set_rule(_on_home_clock(document, place.account.zone), new.recurrence)
        if new.priority is not None or "priority" in clear:
            priority = str(new.priority or "")
            document = document.change(
                document.series.parts, lambda part: part.component.set_text("PRIORITY", priority)
            )
        if parent or "parent" in clear:
            uid = parent.series.uid if parent else ""
            document = document.change(document.series.parts, lambda p: tasks.with_parent(p, uid))
        if new.done is None:
            return document
        return tasks.complete(document, now) if new.done else tasks.reopen(document)

    return await _save(accounts, place, "VTODO", writing, clear, edit)


async def save_note(
    accounts: Accounts[Calendars], writing: Writing, day: date | None, clear: Sequence[str]
) -> Change:
    place = await _place(accounts, writing, "note", changes=bool(day or clear))
    day = day and timing.exact(day, timing.zone_called("", place.account.zone))

    def edit(document: Document) -> Document:
        main = document.series.main
        if day:
            return document.swap(
                {main.component: [document.with_time(main.component, "DTSTART", day)]}
            )
        return document.change([main] * ("date" in clear), lambda p: p.component.without("DTSTART"))

    return await _save(accounts, place, "VJOURNAL", writing, clear, edit)


def _on_home_clock(document: Document, zone: tzinfo) -> Document:
    main = document.series.main
    start = main.start and not document.series.recurring and timing.on_home_clock(main.start, zone)
    if not start:
        return document
    return document.swap({main.component: [document.placed(main.component, start, main.length)]})


async def _place(
    accounts: Accounts[Calendars], writing: Writing, kind: str, *, changes: bool
) -> _Place:
    if not writing.id:
        if not writing.summary:
            raise InvalidInput(f"A new {kind} needs a summary. To change one, give its id.")
        calendar = await collection_named(accounts, writing.calendar, keep=holds(kind))
        return _Place(accounts.with_key(calendar.account), calendar, None)
    if not changes and writing == Writing(writing.id):
        raise InvalidInput("Nothing to change: give at least one field.")
    account, fetched = await owned(accounts, writing.id, kind)
    target = await destination(accounts, fetched, writing.calendar)
    return _Place(account, target or fetched.item.collection, fetched)


async def _check_parent(place: _Place, parent: Fetched) -> None:
    if parent.item.collection.id != place.calendar.id:
        raise InvalidInput("A subtask must be in the same calendar as its parent.")
    for _ in range(MOST_LEVELS if place.fetched else 0):
        if place.fetched and parent.series.uid == place.fetched.series.uid:
            raise InvalidInput("A task cannot be a subtask of itself, or of one of its subtasks.")
        if not (
            above := await place.account.with_uid(todos.parent_uid(parent.series.main), "task")
        ):
            return
        parent = await place.account.fetch(str(above))


async def _save(
    accounts: Accounts[Calendars],
    place: _Place,
    name: str,
    writing: Writing,
    clear: Sequence[str],
    edit: Callable[[Document], Document],
) -> Change:
    account, fetched = place.account, place.fetched
    addresses, now, zone = await account.addresses(), account.now(), account.zone
    old = fetched.series if fetched else None
    description = "" if "description" in clear else writing.description or None
    fields = Fields(
        writing.summary or None, description=description, append=writing.append_description
    )

    def facts(series: Series | None) -> Facts:
        shown = todos.shown_instance(series, now) if series else None
        return preview.facts(series, shown.occurrence if shown else None, zone) if series else {}

    def build() -> tuple[Series, list[ItemStep], list[Difference]]:
        document = (
            Document.open(fetched.root, fetched.series) if fetched else Document.new(name, now)
        )
        document = edit(document.change(document.series.parts, fields.apply))
        data = finish(document, old, now, addresses)
        steps: list[ItemStep]
        steps = (
            storing(fetched, data, place.calendar) if fetched else [Create(place.calendar, data)]
        )
        return document.series, steps, differences(facts(old), facts(document.series))

    series, steps, rows = await asyncio.to_thread(build)
    if fetched and fetched.item.collection.id != place.calendar.id:
        rows.append(Difference("calendar", fetched.item.collection.name, place.calendar.name))
    shown = await asyncio.to_thread(todos.shown_instance, series, now)
    due = todos.due_of(shown.occurrence) if shown and series.kind == "task" else None
    return Change(
        preview.changing(rows, f"1 {series.kind}") if fetched else f"Create 1 {series.kind}",
        naming(steps, fetched.ref.at(None) if fetched else Ref("")),
        about=series.main.summary,
        differences=rows,
        asks=Asks.CONFIRM if fetched else Asks.NOBODY,
        recipients=await sending.recipients(accounts, steps),
        details=Saved(
            due=local(due, zone) if due else None,
            done=todos.is_done(series.main),
            calendar=place.calendar.name,
        ),
    )
