"""What the tools return."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from davenport import Own, Page


@dataclass(frozen=True, slots=True)
class Calendar:
    id: str
    name: str
    holds: Sequence[str]
    description: str = ""
    color: str = ""
    default: bool = False
    read_only: bool = False
    subscribed: bool = False
    account: str = ""


@dataclass(frozen=True, slots=True)
class CalendarList:
    calendars: Page[Calendar]


@dataclass(frozen=True, slots=True)
class Event:
    """One occurrence in a list. A search also gives tasks and notes in this form."""

    id: str
    summary: str
    start: date | None = None
    end: date | None = None
    location: str = ""
    recurring: bool = False
    status: str = ""
    my_answer: str = ""
    """To an invitation, unless it is accepted."""
    calendar: str = ""
    kind: str = ""
    clashes_with: Sequence[str] = ()
    organizer: str = ""


@dataclass(frozen=True, slots=True)
class Events:
    events: Page[Event]
    start: datetime | None = None
    end: datetime | None = None
    warnings: Sequence[Own] = ()


@dataclass(frozen=True, slots=True)
class Person:
    address: str
    name: str = ""
    answer: str = ""
    optional: bool = False
    me: bool = False


@dataclass(frozen=True, slots=True)
class Details:
    """All of an event, a task or a note."""

    id: str
    summary: str
    calendar: str
    start: date | None = None
    end: date | None = None
    due: date | None = None
    date_: date | None = None
    timezone: str = ""
    """The zone whose clock a series follows."""
    location: str = ""
    recurring: bool = False
    recurrence: str = ""
    next: date | None = None
    status: str = ""
    free: bool = False
    done: bool = False
    priority: int | None = None
    parent: str = ""
    organizer: Person | None = None
    attendees: Sequence[Person] = ()
    more_attendees: int | None = None
    alarms: Sequence[int] = ()
    categories: Sequence[str] = ()
    url: str = ""
    attachments: Sequence[str] = ()
    description: str = ""
    hidden_text_removed: bool = False
    next_offset: int | None = None
    read_only: bool = False


@dataclass(frozen=True, slots=True)
class Got:
    event: Details | None = None
    task: Details | None = None
    note: Details | None = None
    context: Sequence[object] = ()
    """Each participant's address, with what other providers know of them."""
    warnings: Sequence[Own] = ()


@dataclass(frozen=True, slots=True)
class Saved:
    """What a write adds to its result."""

    start: date | None = None
    end: date | None = None
    due: date | None = None
    done: bool = False
    recurrence: str = ""
    calendar: str = ""
    clashes: Sequence[Event] = ()
    note: Own | None = None


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    summary: str
    due: date | None = None
    overdue: bool = False
    missed: int | None = None
    """Earlier occurrences that were never completed."""
    priority: int | None = None
    recurring: bool = False
    done: bool = False
    status: str = ""
    parent: str = ""
    calendar: str = ""


@dataclass(frozen=True, slots=True)
class Tasks:
    tasks: Page[Task]
    warnings: Sequence[Own] = ()


@dataclass(frozen=True, slots=True)
class Slot:
    start: datetime
    end: datetime


@dataclass(frozen=True, slots=True)
class Slots:
    slots: Page[Slot]
    hours: Own
    """The hours that were searched."""
    busy: Sequence[Slot] = ()
    unknown: Sequence[str] = ()
    """Attendees whose time the slots do not take into account."""
    warnings: Sequence[Own] = ()


@dataclass(frozen=True, slots=True)
class DayEvents:
    events: Sequence[Event]
    more_events: int | None
    invitations: Sequence[Event]
    more_invitations: int | None


@dataclass(frozen=True, slots=True)
class DayTasks:
    tasks: Sequence[Task]
    more_tasks: int | None


@dataclass(frozen=True, slots=True)
class Found:
    events: Sequence[Event]
    more_events: int | None


@dataclass(frozen=True, slots=True)
class Meetings:
    last: Event | None
    next: Event | None


@dataclass(frozen=True, slots=True)
class Met:
    events: Meetings
