"""What a list shows of a part, whether it comes from the index or straight from a series."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo
from functools import cache, cached_property

from davenport import Own, instant, report_gap
from davenport_calendar.ical import people
from davenport_calendar.ical.parts import Part
from davenport_calendar.ical.series import Occurrence, Series
from davenport_calendar.ical.times import Form, clock_at, form_of, from_stamp, local, stamp, wall
from davenport_calendar.refs import Ref
from davenport_calendar.results import Event
from davenport_dav.ids import collection_of
from davenport_dav.store import Scope

SHOWN_CHARACTERS = 200
MOST_WARNINGS = 10
LABEL = "kind, form, recurring, parts.busy, status, summary, location"
_USUAL = ("confirmed", "needs-action", "final")


@dataclass(frozen=True, slots=True)
class Label:
    kind: str
    form: int
    recurring: bool
    busy: bool
    status: str
    summary: str
    location: str


def label_of(series: Series, part: Part) -> Label:
    return Label(
        kind=series.kind,
        form=int(form_of(part.start) if part.start else Form.DATE),
        recurring=series.recurring,
        busy=part.busy,
        status=unusual_status(part),
        # Some programs write only what changed into an exception.
        summary=short(part.summary or series.main.summary),
        location=short(part.location),
    )


def unusual_status(part: Part) -> str:
    return "" if part.status in _USUAL else short(part.status)


def short(text: str, size: int = SHOWN_CHARACTERS) -> str:
    line = " ".join(text[: 5 * size].split())
    return line if len(line) <= size else line[: size - 1] + "…"


@dataclass(frozen=True, slots=True)
class Hit:
    """An occurrence, with what is needed to sort it and to weigh it against others."""

    key: tuple[int | str, ...]
    event: Event
    start: int
    end: int
    busy: bool

    @property
    def whole_days(self) -> bool:
        return not isinstance(self.event.start, datetime)


@dataclass(frozen=True)
class View:
    """One read: whose it is, and what it may see."""

    scope: Scope
    zone: tzinfo
    addresses: Sequence[str]
    warnings: list[Own] = field(default_factory=list)

    @cached_property
    def me(self) -> dict[str, str]:
        """The person's addresses as SQL parameters."""
        return {f"me{at}": address for at, address in enumerate(self.addresses)}

    def mine(self, column: str) -> str:
        return f"{column} IN ({', '.join(f':{name}' for name in self.me)})"

    @property
    def my_answer(self) -> str:
        """SQL for the person's answer to the row of `parts`. An organizer has none."""
        mine = self.mine("address")
        return f"(SELECT min(answer) FROM people WHERE part = parts.row AND {mine})"

    @cached_property
    def answer_in(self) -> Callable[[Part], str]:
        """Worked out once for a part, however many occurrences it has."""
        return cache(self._answer_in)

    def _answer_in(self, part: Part) -> str:
        host = people.organizer(part.component)
        if host and host.address in self.addresses:
            return ""
        guests = people.attendees(part.component)
        return min((each.answer for each in guests if each.address in self.addresses), default="")

    def instant(self, seconds: int, local: object) -> int:
        return stamp(clock_at(seconds).replace(tzinfo=self.zone)) if local else seconds

    def wall_stamp(self, seconds: int) -> int:
        return stamp(wall(instant(from_stamp(seconds, Form.INSTANT), self.zone)))

    def calendar(self, item: str) -> str:
        """Its calendar's name, where there is more than one to tell apart."""
        collections = self.scope.collections
        return collections[collection_of(item)].name if len(collections) > 1 else ""

    def hit(self, ref: Ref, label: Label, start: int, end: int, answer: str | None) -> Hit:
        first, last = (local(from_stamp(each, label.form), self.zone) for each in (start, end))
        start, end = self.instant(start, label.form), self.instant(end, label.form)
        return Hit(
            key=(start, ref.item, ref.nth, ref.slot or 0),
            event=self.event(ref, label, first, last, answer),
            start=start,
            end=end,
            busy=bool(label.busy) and answer != people.DECLINED,
        )

    def live_hit(self, entry: Ref, series: Series, found: Occurrence) -> Hit:
        label, answer = label_of(series, found.part), self.answer_in(found.part)
        return self.hit(entry.at(found.slot), label, stamp(found.start), stamp(found.end), answer)

    def event(
        self, ref: Ref, label: Label, start: date | None, end: date | None, answer: str | None
    ) -> Event:
        is_event = label.kind == "event"
        return Event(
            id=str(ref if label.recurring and is_event else ref.at(None)),
            summary=label.summary,
            start=start,
            end=end if is_event else None,
            location=label.location,
            recurring=bool(label.recurring),
            status=label.status,
            my_answer="" if answer == "accepted" else short(answer or ""),
            calendar=self.calendar(ref.item),
            kind="" if is_event else label.kind,
        )

    def warn(self, entry: Ref, text: str, *, hides: bool) -> None:
        if len(self.warnings) < MOST_WARNINGS:
            self.warnings.append(Own(f"Entry {entry} {text}."))
        if hides:
            report_gap("Some repeating entries could not be expanded in full; see the warnings.")
