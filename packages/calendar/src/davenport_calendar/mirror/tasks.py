"""Tasks by due time, then priority. Those without a date come last."""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta, tzinfo
from typing import TYPE_CHECKING, Any

from davenport import Own, Paging, instant, report_gap
from davenport_calendar import reminders
from davenport_calendar.ical import todos
from davenport_calendar.ical.times import DUSK, from_stamp, local, moved, stamp
from davenport_calendar.mirror import agenda, lookups
from davenport_calendar.mirror.batches import Batch, leading
from davenport_calendar.mirror.labels import View
from davenport_calendar.refs import Ref
from davenport_calendar.results import Task

if TYPE_CHECKING:
    from davenport import Database

_NO_PRIORITY = 10


@dataclass(frozen=True, slots=True)
class Listed:
    key: tuple[Any, ...]
    task: Task


def listing(
    db: Database,
    view: View,
    now: datetime,
    before: datetime | None,
    closed_too: bool,
    paging: Paging,
) -> Batch[Listed]:
    rows = db.execute(
        f"""SELECT id, nth, item, due, form, priority, closed, done, placeholder, recurring, parent,
                   summary, status
            FROM tasks CROSS JOIN parts ON parts.row = part
                       CROSS JOIN dav_items ON dav_items.row = item
            WHERE {view.scope.sql} AND (? OR NOT closed OR placeholder)""",
        [closed_too],
    ).fetchall()
    if any(row[8] for row in rows) or any(
        map(reminders.is_upgraded, view.scope.collections.values())
    ):
        view.warnings.append(Own(reminders.OUT_OF_REACH))
        report_gap("iCloud's Reminders are missing; see the warnings.")
    found = [each for row in rows if not row[8] and (each := _listed(db, view, now, row))]
    if not closed_too:
        found = [each for each in found if not each.key[0]]
    if before:
        found = [
            each for each in found if each.task.due and instant(each.task.due, view.zone) < before
        ]
    page = [_with_parent(db, view, each) for each in leading(found, paging)]
    return Batch(page, len(found), view.warnings)


def _listed(db: Database, view: View, now: datetime, row: tuple[Any, ...]) -> Listed:
    id, nth, item, seconds, form, priority, closed, done, _, recurring, parent, summary, status = (
        row
    )
    ref, missed = Ref(id, nth), 0
    due: date | None = None if seconds is None else from_stamp(seconds, form)
    if recurring and not closed:
        series = dict(agenda.entries_in(db, view, item))[ref]
        if found := todos.open_instance(series, now):
            due, missed = todos.due_of(found.occurrence), found.missed
        else:
            closed = done = True
    due = local(due, view.zone) if due else None
    deadline = _deadline(due, view.zone) if due else DUSK
    task = Task(
        id=str(ref),
        summary=summary,
        due=due,
        overdue=not closed and deadline < stamp(now),
        missed=missed or None,
        priority=priority or None,
        recurring=bool(recurring),
        done=bool(done),
        status="" if done else status,
        parent=parent,
        calendar=view.calendar(id),
    )
    return Listed((int(closed), deadline, priority or _NO_PRIORITY, id, nth), task)


def _deadline(due: date, zone: tzinfo) -> int:
    """A task that is due on a day has until that day's end."""
    over = due if isinstance(due, datetime) else moved(due, timedelta(days=1))
    return stamp(instant(over, zone)) - 1


def _with_parent(db: Database, view: View, listed: Listed) -> Listed:
    """The index knows a parent by its UID."""
    if not listed.task.parent:
        return listed
    found = lookups.with_uids(db, view, [listed.task.parent])
    return replace(listed, task=replace(listed.task, parent=str(found[0]) if found else ""))
