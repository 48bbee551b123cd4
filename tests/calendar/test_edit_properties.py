"""Over random series and edits: exactly the occurrences in scope change, and undo restores them."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given, settings
from hypothesis import strategies as st

from davenport_calendar.edit import events
from davenport_calendar.edit.document import Document
from davenport_calendar.edit.fields import Fields
from davenport_calendar.edit.finishing import finish
from davenport_calendar.ical.series import read_series
from davenport_calendar.ical.times import like, stamp, wall
from davenport_dav.components import parse
from tests.calendar.objects import at, entry, listed, session

NOW = datetime(2027, 1, 1, tzinfo=UTC)
HOUR = timedelta(hours=1)
RULES = [
    "FREQ=DAILY",
    "FREQ=DAILY;INTERVAL=3",
    "FREQ=DAILY;BYDAY=MO,TU,WE,TH,FR",
    "FREQ=WEEKLY",
    "FREQ=WEEKLY;BYDAY=MO,TH",
    "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SA,SU",
    "FREQ=MONTHLY",
    "FREQ=MONTHLY;BYMONTHDAY=12",
    "FREQ=YEARLY",
]


@dataclass(frozen=True, order=True)
class Seen:
    start: datetime
    summary: str


@dataclass(frozen=True)
class Sample:
    """A series, and what it means by slot, worked out without the code under test."""

    data: bytes
    zone: str | None
    meaning: dict


@dataclass(frozen=True)
class Edit:
    kind: str
    scope: str
    pick: int
    days: int
    hours: int


@st.composite
def samples(draw):
    zone = draw(st.sampled_from(["Europe/Berlin", "America/New_York", "UTC", "floating", None]))
    rule, count = draw(st.sampled_from(RULES)), draw(st.integers(2, 10))
    day = datetime.fromisoformat(f"2027-{draw(st.sampled_from(['02', '03', '10']))}-01")
    day += timedelta(days=draw(st.integers(7, 19)), hours=10 * bool(zone))
    first = rrulestr(rule, dtstart=day)[0]
    slots = rrulestr(rule, dtstart=first)[:count]

    def line(name, clock):
        if zone is None:
            return at(name, f"{clock:%Y%m%d}")
        text = f"{clock:%Y%m%dT%H%M%S}"
        return at(name, text + "Z" * (zone == "UTC"), None if zone == "floating" else zone)

    until = f"{slots[-1]:%Y%m%d}"
    if zone not in (None, "floating") and draw(st.booleans()):
        until = f"{slots[-1].replace(tzinfo=ZoneInfo(zone)).astimezone(UTC):%Y%m%dT%H%M%SZ}"
    ending = draw(st.sampled_from([f"COUNT={count}", f"UNTIL={until}"]))
    length = "DURATION:PT1H" if zone else "DURATION:P1D"
    master = ["SUMMARY:Usual", line("DTSTART", first), length, f"RRULE:{rule};{ending}"]
    if zone and draw(st.booleans()):
        slots.append(draw(st.sampled_from(slots)) + 3 * HOUR)
        master.append(line("RDATE", slots[-1]))
    meaning, exceptions = {}, []
    for slot in slots:
        fate = draw(st.sampled_from(["usual"] * 3 + ["excluded", "own"])) if meaning else "usual"
        if fate == "excluded":
            master.append(line("EXDATE", slot))
        elif fate == "own":
            start = slot + timedelta(days=draw(st.integers(-9, 9)), hours=2 * bool(zone))
            exceptions.append(
                [line("RECURRENCE-ID", slot), line("DTSTART", start), length, "SUMMARY:Own"]
            )
            meaning[slot] = Seen(start, "Own")
        else:
            meaning[slot] = Seen(slot, "Usual")
    return Sample(entry("VEVENT", *master, exceptions=exceptions, uid="series"), zone, meaning)


edits = st.builds(
    Edit,
    st.sampled_from(["rename", "move", "move", "delete"]),
    st.sampled_from(["occurrence", "following", "series"]),
    st.integers(0, 20),
    st.integers(-4, 4),
    st.integers(-3, 3),
)


def planned(sample, edit):
    """The slot that the edit names, its new start, and all occurrences afterwards."""
    named = sorted(sample.meaning)[edit.pick % len(sample.meaning)]
    shift = timedelta(days=edit.days, hours=edit.hours * bool(sample.zone))
    after = []
    for slot, seen in sample.meaning.items():
        if not {"occurrence": slot == named, "following": slot >= named, "series": True}[
            edit.scope
        ]:
            after.append(seen)
        elif edit.kind == "rename":
            after.append(replace(seen, summary="New"))
        elif edit.kind == "move":
            after.append(replace(seen, start=(slot if slot == named else seen.start) + shift))
    return named, named + shift, sorted(after)


def seen_in(*items):
    entries = (series for data in items for series in read_series(parse(data)))
    return sorted(
        Seen(wall(o.start), o.part.summary) for each in entries for o in each.occurrences()
    )


@settings(max_examples=500)
@given(samples(), edits)
def test_exactly_the_occurrences_in_scope_change(sample, edit):
    assert seen_in(sample.data) == sorted(sample.meaning.values())
    named, start, expected = planned(sample, edit)
    [series] = read_series(root := parse(sample.data))
    document, slot = Document.open(root, series), stamp(like(series.start, named))
    if edit.kind == "delete":
        results = [events.delete(document, slot, edit.scope)]
    else:
        renaming, moving = (
            events.Update(Fields("New")),
            events.Update(Fields(), like(series.start, start)),
        )
        result = events.update(
            document, slot, edit.scope, renaming if edit.kind == "rename" else moving
        )
        results = [each for each in (result.document, result.head) if each]
    assert seen_in(*(finish(each, series, NOW, []) for each in results)) == expected


@pytest.mark.anyio
async def test_through_the_tools_the_same_holds_and_undo_restores_every_byte(icloud):
    drawn = []

    @settings(max_examples=25)
    @given(samples(), edits)
    def draw(sample, edit):
        drawn.append((sample, edit))

    draw()
    async with session(icloud, zone="UTC") as davenport:
        for sample, edit in drawn:
            zone = ZoneInfo(sample.zone if sample.zone and "/" in sample.zone else "UTC")
            url = icloud.client.add_event(sample.data)
            named, start, expected = planned(sample, edit)
            moment = sample.meaning[named].start.replace(tzinfo=zone)
            [id, *twins] = [
                each["id"]
                for each in await listed(davenport, "2027-01-01", "2040-01-01")
                if datetime.fromisoformat(each["start"]).replace(tzinfo=UTC) == moment
            ]
            new = start.replace(tzinfo=zone) if sample.zone else start.date()
            tool, more = {
                "delete": ("calendar_delete", {}),
                "rename": ("calendar_update_event", {"summary": "New"}),
                "move": ("calendar_update_event", {"start": new.isoformat()}),
            }[edit.kind]
            if not twins and expected != sorted(sample.meaning.values()):
                done = await davenport.confirm(tool, id=id, scope=edit.scope, **more)
                assert seen_in(*icloud.client.events().values()) == expected
                await davenport.confirm("undo", change_id=done["change_id"])
            assert icloud.client.events() == {url: sample.data}
            icloud.client.remove(url)
