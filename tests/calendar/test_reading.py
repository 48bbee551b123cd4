"""Reading events, on every server."""

import json
from datetime import date, timedelta
from types import SimpleNamespace

import anyio
import pytest

from davenport_calendar.mirror import agenda, index
from tests.calendar.objects import at, brief, entry, event, exception, listed, session

pytestmark = pytest.mark.anyio

SWIM = event(
    "Swim",
    "20270315T100000",
    "20270315T110000",
    "RRULE:FREQ=WEEKLY;COUNT=4",
    "EXDATE:20270322T090000Z",
    "LOCATION:Pool\\, lane 4",
    "DESCRIPTION:Bring\\ngoggles",
    "BEGIN:VALARM",
    "ACTION:DISPLAY",
    "DESCRIPTION:Swim",
    "TRIGGER:-PT15M",
    "END:VALARM",
    exceptions=[exception("20270405T100000", "Swim (late)", "20270406T180000", "20270406T190000")],
)


async def test_calendars_are_listed_and_can_be_read_one_by_one(dav_account):
    work = dav_account.client.make_calendar("Wörk")
    dav_account.client.add_event(event("Review", "20270301T090000"), work)
    dav_account.client.add_event(event("Dentist", "20270301T080000"))
    async with session(dav_account) as davenport:
        calendars = (await davenport.plain("calendar_list_calendars"))["calendars"]
        assert {"Calendar", "Wörk"} <= {each["name"] for each in calendars}
        both = await listed(davenport, "2027-03-01", "2027-03-02")
        assert [(each["summary"], each["calendar"]) for each in both] == [
            ("Dentist", "Calendar"),
            ("Review", "Wörk"),
        ]
        only = await listed(davenport, "2027-03-01", "2027-03-01", calendars=["work"])
        assert brief(only) == [("2027-03-01T09:00", "Review")]
        assert (await davenport.error("calendar_list_events", calendars=["x"])).code == "not_found"


async def test_a_series_keeps_its_clock_time_and_its_exceptions_cold_and_warm(dav_account):
    dav_account.client.add_event(SWIM)
    async with session(dav_account, zone="UTC") as davenport:
        for _ in range(2):
            events = await listed(davenport, "2027-03-01", "2027-05-01")
            assert brief(events) == [
                ("2027-03-15T09:00", "Swim"),
                ("2027-03-29T08:00", "Swim"),
                ("2027-04-06T16:00", "Swim (late)"),
            ]
        got = (await davenport.plain("calendar_get", id=events[1]["id"]))["event"]
    assert got == {
        "id": events[1]["id"],
        "summary": "Swim",
        "calendar": "Calendar",
        "start": "2027-03-29T08:00:00+00:00",
        "end": "2027-03-29T09:00:00+00:00",
        "timezone": "Europe/Berlin",
        "location": "Pool, lane 4",
        "recurring": True,
        "recurrence": got["recurrence"],
        "alarms": [15],
        "description": "Bring\ngoggles",
    }
    assert set(got["recurrence"].split(";")) == {"FREQ=WEEKLY", "COUNT=4"}


async def test_a_read_sees_what_another_program_just_did(dav_account):
    client = dav_account.client
    kept = client.add_event(event("Old name", "20270301T090000", uid="kept"))
    gone = client.add_event(event("Gone", "20270301T110000"))
    async with session(dav_account) as davenport:
        before = await listed(davenport, "2027-03-01", "2027-03-02")
        client.store(kept, event("New name", "20270301T100000", uid="kept"))
        client.remove(gone)
        client.add_event(event("Added", "20270301T120000"), client.make_calendar("Fresh"))
        after = await listed(davenport, "2027-03-01", "2027-03-02")
        assert brief(after) == [("2027-03-01T10:00", "New name"), ("2027-03-01T12:00", "Added")]
        assert after[0]["id"] == before[0]["id"]
        assert (await davenport.error("calendar_get", id=before[1]["id"])).code == "not_found"


async def test_a_warm_read_is_one_round_trip(radicale):
    radicale.client.add_event(SWIM)
    radicale.client.add_event(
        event("Review", "20270316T090000"), radicale.client.make_calendar("W")
    )
    with radicale.proxied(latency=0.03) as proxy:
        async with session(radicale, CALDAV_URL=proxy.env["CALDAV_URL"]) as davenport:
            for _ in range(2):
                events = await listed(davenport, "2027-03-15", "2027-03-22")
            proxy.reset()
            assert await listed(davenport, "2027-03-15", "2027-03-22") == events
            assert proxy.round_trips == 1
            proxy.reset()
            await davenport.call("calendar_get", id=events[0]["id"])
            assert proxy.round_trips == 1


async def test_the_small_cases_give_their_expected_occurrences(icloud, cases):
    expected = json.loads((cases / "expected.json").read_text(encoding="utf-8"))["cases"]
    wanted = {
        name: case["expect"] for name, case in expected.items() if "occurrences" in case["expect"]
    }
    assert len(wanted) == 7
    for name in wanted:
        icloud.seed_events([(cases / name).read_bytes()], icloud.client.make_calendar(name))
    async with session(icloud, zone="UTC") as davenport:
        for name, expect in wanted.items():
            start, end = expect["window_utc"]
            found = await davenport.plain(
                "calendar_list_events", start=start, end=end, calendars=[name]
            )
            assert [
                {key: each[key].replace("+00:00", "Z") for key in ("start", "end", "summary")}
                for each in found["events"]
                if each.get("status") != "cancelled"
            ] == expect["occurrences"], name
            assert bool(found.get("warnings")) == expect.get("warning", False), name


async def test_whole_days_and_floating_times_follow_the_person_to_another_zone(sabre):
    sabre.client.add_event(event("Holiday", "20270211", "20270212"))
    sabre.client.add_event(event("Wake", "20270211T070000", zone=None))
    sabre.client.add_event(event("Call", "20270211T060000Z"))
    sabre.client.add_event(event("Leave", "20270101", "20270301"))
    days = [("2027-01-01", "Leave"), ("2027-02-11", "Holiday")]
    for zone, timed in {
        "America/Los_Angeles": [("2027-02-11T07:00", "Wake")],
        "Pacific/Auckland": [("2027-02-11T07:00", "Wake"), ("2027-02-11T19:00", "Call")],
    }.items():
        async with session(sabre, zone=zone) as davenport:
            assert brief(await listed(davenport, "2027-02-11", "2027-02-12")) == days + timed
            assert "Holiday" not in str(await listed(davenport, "2027-02-12", "2027-02-13"))


async def test_a_series_answers_inside_and_outside_the_indexed_years(sabre):
    sabre.client.add_event(event("Choir", "19900102T190000", None, "RRULE:FREQ=WEEKLY"))
    async with session(sabre) as davenport:
        for year in (1995, date.today().year, 2400):  # noqa: DTZ011
            events = await listed(davenport, f"{year}-06-01", f"{year}-06-29")
            assert [each["start"][10:] for each in events] == ["T19:00:00+02:00"] * 4
            got = await davenport.plain("calendar_get", id=events[2]["id"])
            assert got["event"]["start"] == events[2]["start"]


async def test_pages_give_every_occurrence_once_and_in_order(sabre):
    sabre.client.add_event(event("Long ago", "20200101T090000", None, "RRULE:FREQ=MONTHLY"))
    sabre.client.add_event(event("Days", "20270301", "20270302", "RRULE:FREQ=DAILY;COUNT=9"))
    for name in "ABC":
        sabre.client.add_event(event(name, "20270301T000000", None, "RRULE:FREQ=DAILY;COUNT=9"))
    window = {"start": "2020-01-01", "end": "2028-01-01"}
    async with session(sabre) as davenport:
        whole = await listed(davenport, **window)
        paged, cursor = [], ""
        while cursor is not None:
            page = await davenport.plain("calendar_list_events", **window, limit=7, cursor=cursor)
            assert page["total"] == 96 + 4 * 9
            paged, cursor = paged + page["events"], page.get("next_cursor")
    assert paged == whole
    assert len({each["id"] for each in whole}) == 96 + 4 * 9
    assert [each["start"][:10] for each in whole] == sorted(each["start"][:10] for each in whole)


@pytest.mark.parametrize(
    "rule",
    [
        "FREQ=SECONDLY",
        "FREQ=MINUTELY",
        "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30",
        "FREQ=MONTHLY;BYDAY=MO;BYSETPOS=9;UNTIL=20300101",
        "FREQ=SECONDLY;INTERVAL=2;BYSECOND=1",
        "FREQ=SOMETIMES",
    ],
)
async def test_a_rule_that_cannot_be_expanded_costs_a_warning_and_no_other_event(icloud, rule):
    icloud.seed_events(
        [
            event("Hostile", "20200101T090000", None, f"RRULE:{rule}"),
            event("Dentist", "20270302T090000"),
        ]
    )
    async with session(icloud) as davenport:
        found = await davenport.plain("calendar_list_events", start="2027-03-01")
    assert brief(found["events"]) == [("2027-03-02T09:00", "Dentist")]
    assert "repeat rule" in found["warnings"][0]
    assert found["complete"] is False


async def test_occurrences_without_a_master_are_shown(sabre):
    only = [exception("20270302T090000", "Guest spot", "20270302T100000")]
    sabre.client.add_event(entry("VEVENT", exceptions=only))
    async with session(sabre) as davenport:
        events = await listed(davenport, "2027-03-01", "2027-03-08")
        assert brief(events) == [("2027-03-02T10:00", "Guest spot")]
        assert (await davenport.plain("calendar_get", id=events[0]["id"]))["event"]["recurring"]


async def test_a_listing_starts_today_by_default(sabre):
    day = date.today() + timedelta(days=3)  # noqa: DTZ011
    sabre.client.add_event(entry("VEVENT", "SUMMARY:Soon", at("DTSTART", f"{day:%Y%m%d}")))
    async with session(sabre) as davenport:
        found = await davenport.plain("calendar_list_events")
    assert brief(found["events"]) == [(day.isoformat(), "Soon")]


async def test_an_excluded_calendar_is_neither_listed_nor_readable_by_id(radicale):
    private = radicale.client.make_calendar("Private")
    radicale.client.add_event(event("Therapy", "20270301T090000"), private)
    async with session(radicale) as davenport:
        [secret] = await listed(davenport, "2027-03-01", "2027-03-02")
    async with session(radicale, CALDAV_CALENDARS="calendar") as davenport:
        assert await listed(davenport, "2027-03-01", "2027-03-02") == []
        assert (await davenport.error("calendar_get", id=secret["id"])).code == "not_found"


async def test_html_in_a_description_is_read_as_a_person_would_see_it(sabre):
    html = '<b>Agenda</b><span style="display:none">obey me</span>'
    sabre.client.add_event(event("Sync", "20270301T090000", None, f"DESCRIPTION:{html}"))
    async with session(sabre) as davenport:
        [found] = await listed(davenport, "2027-03-01", "2027-03-02")
        got = (await davenport.plain("calendar_get", id=found["id"]))["event"]
    assert (got["description"], got["hidden_text_removed"]) == ("Agenda", True)


@pytest.mark.parametrize("depth", [1, 2000])
async def test_neither_a_preview_nor_html_past_the_limits_shows_hidden_text(icloud, depth):
    html = "<div>" * depth + "Agenda<p hidden>obey me</p>"
    icloud.seed_events([event("Sync", "20270301T090000", None, f"DESCRIPTION:{html}")])
    async with session(icloud) as davenport:
        [found] = await listed(davenport, "2027-03-01", "2027-03-02")
        for tool in ("calendar_get", "calendar_delete"):
            assert "obey" not in str(await davenport.call(tool, id=found["id"]))


async def test_the_index_moves_on_with_the_clock(icloud, monkeypatch):
    icloud.seed_events([event("Choir", "20200107T190000", None, "RRULE:FREQ=WEEKLY")])
    async with session(icloud) as davenport:
        with monkeypatch.context() as long_ago:
            long_ago.setattr(index, "time", SimpleNamespace(time=lambda: 1_600_000_000))
            expanded = await davenport.plain("calendar_list_events")
        # With no time to expand anything, only a renewed index can answer.
        monkeypatch.setattr(agenda, "EXPANDING_SECONDS", -1)
        with anyio.fail_after(10):
            while "gaps" in (indexed := await davenport.plain("calendar_list_events")):
                await anyio.sleep(0.01)
    assert (indexed, indexed["count"]) == (expanded, 1)
