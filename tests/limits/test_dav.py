"""A card or an event past a limit costs only itself, and a large real one is within them."""

from datetime import date, timedelta

import pytest

from davenport_calendar.ical import people
from tests.calendar.objects import calendar, component, entry, event, session
from tests.support.client import connect

pytestmark = pytest.mark.anyio

START = "DTSTART:20270301T090000Z"
NEVER = "RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"
OBSERVANCE = component(
    "STANDARD",
    *("DTSTART:00020101T000000", "TZOFFSETFROM:+0100", "TZOFFSETTO:+0200"),
    "RRULE:FREQ=YEARLY;BYDAY=1SU",
    uid="zone",
)
DEAR_ZONE = ["BEGIN:VTIMEZONE", "TZID:Dear", *OBSERVANCE * 6, "END:VTIMEZONE"]
YEARS = ",".join(f"{year}0101T090000" for year in range(2028, 9000))
EVENTS = {
    "rules": calendar(*(component("VEVENT", START, NEVER, uid=n) for n in range(1000))),
    "series": calendar(
        *(component("VEVENT", START, "RRULE:FREQ=DAILY", uid=n) for n in range(999))
    ),
    "dates": entry("VEVENT", START, "EXDATE:" + ",".join(["20270302"] * 110_000)),
    "zone": calendar(DEAR_ZONE, component("VEVENT", START, f"RDATE;TZID=Dear:{YEARS}", uid=1)),
    "values": entry("VEVENT", START, "CATEGORIES:" + "a," * 1_000_001),
    "depth": entry("VEVENT", START, *(f"BEGIN:X-{n}" for n in range(20))),
}


def card(name, *lines):
    rows = "BEGIN:VCARD", "VERSION:3.0", f"UID:{name}", f"FN:{name}", f"N:{name};;;;", *lines
    return "\r\n".join([*rows, "END:VCARD", ""])


def day(number):
    return f"{date(2027, 3, 1) + timedelta(number):%Y%m%d}"


async def beside_a_plain_event(account):
    """The day's listing, which must hold just that event and admit to a gap."""
    account.client.add_event(event("Plain", "20270301T120000"))
    async with session(account) as d:
        found = await d.plain("calendar_list_events", start="2027-03-01", end="2027-03-02")
    assert [each["summary"] for each in found["events"]] == ["Plain"]
    assert found["complete"] is False
    return found


@pytest.mark.parametrize("name", EVENTS)
async def test_an_event_past_a_limit_is_left_out_and_counted(icloud, name):
    """Real servers refuse most of these, or stall on them themselves."""
    icloud.seed_events([EVENTS[name]])
    assert "past a limit" in (await beside_a_plain_event(icloud))["gaps"][0]


async def test_rules_that_only_cancel_each_other_are_given_up(sabre):
    rules = (f"{name}:FREQ=HOURLY;INTERVAL={n}" for name in ("RRULE", "EXRULE") for n in (1, 2, 3))
    sabre.client.add_event(entry("VEVENT", START, *rules))
    assert "too many occurrences" in (await beside_a_plain_event(sabre))["warnings"][0]


async def test_two_years_of_daily_meetings_with_300_exceptions_can_be_moved(sabre):
    moved = [
        [f"RECURRENCE-ID:{day(n)}T090000Z", f"DTSTART:{day(n)}T090000Z", "SUMMARY:Other"]
        for n in range(430, 730)
    ]
    rule = "RRULE:FREQ=DAILY;COUNT=730"
    sabre.client.add_event(entry("VEVENT", START, "SUMMARY:Daily", rule, exceptions=moved))
    async with session(sabre, zone="UTC") as d:
        found = await d.plain("calendar_list_events", start="2027-03-01", end="2027-03-02")
        id = found["events"][0]["id"]
        await d.confirm("calendar_update_event", id=id, start="2027-03-01T10:00", scope="series")
    [stored] = sabre.client.events().values()
    assert stored.count(b"T100000Z") >= 301


async def test_a_card_past_the_size_limit_is_left_out_and_a_large_photo_is_not(sabre):
    def photo(megabytes):
        return "PHOTO;ENCODING=b;TYPE=JPEG:/9j/" + "A" * (megabytes << 20)

    sabre.seed_cards([card("Huge", photo(33)), card("Large", photo(5)), card("Plain")])
    async with connect(sabre.env) as d:
        found = await d.plain("contacts_list")
    assert [each["formatted_name"] for each in found["contacts"]] == ["Large", "Plain"]
    assert "1 item" in found["gaps"][0]
    assert "past a limit" in found["gaps"][0]


async def test_only_the_start_of_an_endless_note_is_searched(sabre):
    sabre.seed_cards([card("Wordy", f"NOTE:quince {'and so on ' * 20_000}walnut", "ORG:Orchard")])
    async with connect(sabre.env) as d:
        words = ("quince", "walnut", "orchard")
        found = [
            (await d.call("contacts_search", query=word, fields=["NOTE", "ORG"]))["count"]
            for word in words
        ]
    assert found == [1, 0, 1]


async def test_a_large_meetings_guests_are_read_once_for_all_its_occurrences(sabre, monkeypatch):
    calls, attendees = [], people.attendees
    monkeypatch.setattr(people, "attendees", lambda each: calls.append(each) or attendees(each))
    guests = (f"ATTENDEE:mailto:{n}@example.org" for n in range(2000))
    sabre.client.add_event(entry("VEVENT", START, "RRULE:FREQ=DAILY", *guests))
    async with session(sabre) as d:
        found = await d.plain("calendar_list_events", start="2090-01-01", end="2090-02-01")
    assert found["total"] == 31
    assert len(calls) < 5
