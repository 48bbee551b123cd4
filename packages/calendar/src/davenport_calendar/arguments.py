"""The arguments that several tools share, or that a tool hands on as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Le, MaxLen

from davenport import Moment

Scope = Literal["occurrence", "following", "series"]
Kind = Literal["event", "task", "note"]

OneLine = Annotated[str, MaxLen(1000)]
Text = Annotated[str, MaxLen(100_000)]
Query = Annotated[str, MaxLen(500)]
Addresses = Annotated[Sequence[Annotated[str, MaxLen(400)]], MaxLen(200)]
Minutes = Annotated[int, Ge(-1440), Le(366 * 1440)]
SeriesScope = Annotated[Scope | None, "Required if it repeats"]


@dataclass(frozen=True, slots=True)
class NewEvent:
    summary: OneLine
    start: Annotated[Moment, "A date makes it all-day"]
    end: Annotated[Moment | None, "Exclusive; default an hour or day later"] = None
    timezone: Annotated[str, "IANA name"] = ""
    calendar: str = ""
    location: OneLine = ""
    description: Text = ""
    recurrence: Annotated[str, "RRULE, like FREQ=WEEKLY;COUNT=5"] = ""
    alarms: Annotated[Sequence[Minutes], MaxLen(10), "Minutes before"] = ()
    attendees: Annotated[Addresses, "Mail addresses; they get invited"] = ()
    free: Annotated[bool, "Does not block the time"] = False


@dataclass(frozen=True, slots=True)
class EventChanges:
    summary: OneLine = ""
    start: Annotated[Moment | None, "Of the occurrence in id; alone it keeps the length"] = None
    end: Moment | None = None
    timezone: str = ""
    calendar: Annotated[str, "Moves it"] = ""
    location: OneLine = ""
    description: Text = ""
    append_description: Text = ""
    recurrence: Annotated[str, "RRULE"] = ""
    alarms: Annotated[Sequence[Minutes], MaxLen(10)] = ()
    attendees: Annotated[Addresses, "Replaces all"] = ()
    add_attendees: Addresses = ()
    remove_attendees: Addresses = ()
    free: bool | None = None


@dataclass(frozen=True, slots=True)
class Writing:
    """What tasks and notes have in common."""

    id: str = ""
    summary: OneLine = ""
    description: Text = ""
    append_description: Text = ""
    calendar: str = ""


@dataclass(frozen=True, slots=True)
class TaskChanges:
    due: Moment | None = None
    priority: Annotated[int | None, Ge(0), Le(9), "1 (highest) to 9"] = None
    recurrence: Annotated[str, "RRULE"] = ""
    parent: Annotated[str, "A task's id"] = ""
    done: bool | None = None
