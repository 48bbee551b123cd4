"""Nora's calendars, and the invitation that is still only in her mail."""

from calendar import FRIDAY, MONDAY, SATURDAY, THURSDAY, TUESDAY, WEDNESDAY
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta

from icalendar import Calendar, Component, Event, Journal, Todo, vCalAddress, vRecur

from davenport_demo.week.clock import Clock
from davenport_demo.week.people import AMARA, CLARA, FELIX, JONAS, NORA, PRIYA, Person


def work(clock: Clock) -> dict[str, bytes]:
    return _items(clock, _work(clock))


def personal(clock: Clock) -> dict[str, bytes]:
    return _items(clock, _personal(clock))


def panel_start(clock: Clock) -> datetime:
    return clock.at(clock.next(THURSDAY) + 7, 18, 30)


def panel_invitation(clock: Clock) -> bytes:
    panel = _event("Panel: Building with what is there", panel_start(clock), 90, "Bauforum, Hall 2")
    return _calendar(clock, _meeting(panel, CLARA, NORA, answer="NEEDS-ACTION"), method="REQUEST")


def _work(clock: Clock) -> Iterator[Component]:
    # Without attendees, so that moving it mails nobody.
    yield _event(
        "Team meeting",
        clock.at(clock.next(TUESDAY) - 70, 10),
        60,
        "Studio, big table",
        description="Projects in turn, then the week's deadlines.",
        rrule="FREQ=WEEKLY;BYDAY=TU",
    )
    yield _event(
        "Stand-up",
        clock.at(clock.next(MONDAY) - 70, 9),
        15,
        rrule="FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR",
    )
    walk = _event("Site walk: reading room", clock.at(-6, 14), 90, "Uferstraße Library")
    yield _meeting(walk, NORA, AMARA, JONAS)
    review = _event(
        "Design review: reading room",
        clock.at(0, 14),
        90,
        "Uferstraße Library",
        description="Decide on oak or ash for the shelving. Bring the samples and Jonas's quote.",
    )
    yield _meeting(review, NORA, AMARA, PRIYA)
    yield _meeting(_event("Call: gallery loads", clock.at(0, 11, 30), 30), FELIX, NORA)
    workshop = _event("Workshop visit", clock.at(1, 13), 90, "Müller Holzbau, Werkhof 4")
    yield _meeting(workshop, NORA, JONAS)
    budget = _event("Budget for next quarter", clock.at(clock.next(WEDNESDAY), 16), 60, "Studio")
    yield _meeting(budget, PRIYA, NORA, answer="NEEDS-ACTION")
    yield _event("Drawing time: Lindenhof", clock.at(clock.next(MONDAY), 9, 30), 180)
    yield _event("Competition jury", clock.at(clock.next(MONDAY) + 3, 9, 30), 420, "Town hall")
    yield _task("Send the fire safety plan to the building office", clock.day(0), priority=1)
    yield _task("Approve the Lindenhof invoice", clock.day(-2))
    yield _task("Choose lamps for the reading room", clock.day(5))
    yield _entry(
        Journal(),
        "Notes from the site walk",
        dtstart=clock.day(-6),
        description="The north wall is 4 cm out of plumb. Amara wants the window seats kept.",
    )


def _personal(clock: Clock) -> Iterator[Component]:
    yield _event("Dentist", clock.at(0, 15), 45, "Praxis Aydın")  # Clashes with the review.
    yield _event("Dinner with Sam", clock.at(clock.next(FRIDAY), 19, 30), 150, "Trattoria Lina")
    yield _event(
        "Choir",
        clock.at(clock.next(WEDNESDAY) - 140, 19),
        120,
        "Parish hall",
        rrule="FREQ=WEEKLY;BYDAY=WE",
    )
    saturday = clock.next(SATURDAY) + 7
    yield _entry(
        Event(), "Weekend in Malmö", dtstart=clock.day(saturday), dtend=clock.day(saturday + 2)
    )
    yield _task("Order flowers for Mum", clock.day(1))


def _event(
    summary: str,
    start: datetime,
    minutes: int,
    location: str = "",
    description: str = "",
    rrule: str = "",
) -> Component:
    return _entry(
        Event(),
        summary,
        dtstart=start,
        dtend=start + timedelta(minutes=minutes),
        location=location,
        description=description,
        rrule=rrule and vRecur.from_ical(rrule),
    )


def _task(summary: str, due: date, priority: int = 0) -> Component:
    return _entry(Todo(), summary, due=due, priority=priority, status="NEEDS-ACTION")


def _entry(entry: Component, summary: str, **properties: object) -> Component:
    uid = "".join(filter(str.isalnum, summary.encode("ascii", "ignore").decode().lower()))
    for name, value in {"uid": uid, "summary": summary, **properties}.items():
        if value:
            entry.add(name, value)
    return entry


def _meeting(
    event: Component, organizer: Person, *guests: Person, answer: str = "ACCEPTED"
) -> Component:
    event.add("organizer", _participant(organizer))
    event.add("attendee", _participant(organizer, PARTSTAT="ACCEPTED"))
    for guest in guests:
        event.add("attendee", _participant(guest, PARTSTAT=answer))
    return event


def _participant(person: Person, **parameters: str) -> vCalAddress:
    return vCalAddress(f"mailto:{person.email}", params={"CN": person.name, **parameters})


def _items(clock: Clock, entries: Iterable[Component]) -> dict[str, bytes]:
    return {f"{entry['uid']}.ics": _calendar(clock, entry) for entry in entries}


def _calendar(clock: Clock, entry: Component, method: str = "") -> bytes:
    calendar = Calendar(version="2.0", prodid="-//Davenport//Demo//EN")
    if method:
        calendar.add("method", method)
    entry.add("dtstamp", clock.at(-7, 9).astimezone(UTC))
    calendar.add_component(entry)
    calendar.add_missing_timezones(clock.day(-400), clock.day(800))
    return bytes(calendar.to_ical())
