"""Tools for tasks and notes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from davenport import Accounts, Change, Moment, Paging, Spread, instant
from davenport_calendar.arguments import TaskChanges, Writing
from davenport_calendar.mirror.batches import combined, page_of
from davenport_calendar.plugin import provider
from davenport_calendar.results import Tasks
from davenport_dav.naming import Selection

if TYPE_CHECKING:
    from davenport_calendar.calendars import Calendars


@provider.read("calendar_list_tasks")
async def list_tasks(
    accounts: Accounts[Calendars],
    paging: Paging,
    due_before: Annotated[Moment | None, "Exclusive; leaves out undated tasks"] = None,
    include_completed: bool = False,
    calendars: Sequence[str] = (),
) -> Tasks:
    """List tasks (to-dos, reminders) by due date, undated ones last."""
    before = instant(due_before, accounts.context.timezone) if due_before else None
    with Selection(calendars) as within:
        found = combined(
            await accounts.each(lambda each: each.tasks(before, include_completed, paging, within))
        )
    page = page_of(found, paging)
    return Tasks(page.showing([each.task for each in page.items]), found.warnings)


@provider.write("calendar_save_task", sometimes_asks=True)
async def save_task(
    accounts: Accounts[Calendars],
    writing: Annotated[Writing, Spread],
    new: Annotated[TaskChanges, Spread],
    clear: Sequence[Literal["description", "due", "priority", "recurrence", "parent"]] = (),
) -> Change:
    """Create a task or, with id, change or complete one. A repeating one then advances."""
    from davenport_calendar.changes import tasks

    return await tasks.save_task(accounts, writing, new, clear)


@provider.write("calendar_save_note", sometimes_asks=True)
async def save_note(
    accounts: Accounts[Calendars],
    writing: Annotated[Writing, Spread],
    date: Moment | None = None,
    clear: Sequence[Literal["description", "date"]] = (),
) -> Change:
    """Create a note (journal entry) or, with id, change one. calendar_search finds notes."""
    from davenport_calendar.changes import tasks

    return await tasks.save_note(accounts, writing, date, clear)
