"""Searching, and finding free time."""

import pytest

from tests.calendar.objects import brief, entry, event, exception, meeting, session

pytestmark = pytest.mark.anyio


async def found(davenport, **arguments):
    return (await davenport.plain("calendar_search", **arguments))["events"]


async def slots(davenport, start, end, minutes=60, **more):
    result = await davenport.plain(
        "calendar_find_free_slots", start=start, end=end, duration_minutes=minutes, **more
    )
    return [f"{each['start'][8:16]}-{each['end'][11:16]}" for each in result["slots"]]


async def test_a_search_covers_all_time_and_calendars_and_gives_a_series_once(dav_account):
    add, other = dav_account.client.add_event, dav_account.client.make_calendar("Other")
    add(event("Café with Müller", "19990301T090000"))
    add(event("Lunch", "20150301T120000", None, "LOCATION:CAFÉ Nord"), other)
    add(event("Club", "20370302T090000", None, "RRULE:FREQ=WEEKLY", "DESCRIPTION:At the cafe"))
    add(event("Dentist", "20370301T090000", None, 'ATTENDEE;CN="Jo Li":mailto:jo@example.org'))
    async with session(dav_account) as davenport:
        assert brief(await found(davenport, query="cafe")) == [
            ("2037-03-02T09:00", "Club"),
            ("2015-03-01T12:00", "Lunch"),
            ("1999-03-01T09:00", "Café with Müller"),
        ]
        for arguments, expected in [
            ({"query": "mueller CAFÉ"}, [("1999-03-01T09:00", "Café with Müller")]),
            ({"query": "cafe", "start": "2040-01-01"}, [("2040-01-02T09:00", "Club")]),
            (
                {"query": "cafe", "start": "2000-01-01", "end": "2020-01-01"},
                [("2015-03-01T12:00", "Lunch")],
            ),
            ({"attendee": "li"}, [("2037-03-01T09:00", "Dentist")]),
            ({"query": 'nothing" OR "cafe*'}, []),
        ]:
            assert brief(await found(davenport, **arguments)) == expected, arguments


async def test_a_series_is_found_at_its_next_or_else_its_last_occurrence(icloud):
    special = exception("20100308T090000", "Yoga with Ravi", "20100308T090000")
    icloud.seed_events(
        [
            event("Yoga", "20100301T090000", None, "RRULE:FREQ=WEEKLY", exceptions=[special]),
            event("Old course", "20100301T090000", None, "RRULE:FREQ=DAILY;COUNT=400"),
        ]
    )
    async with session(icloud) as davenport:
        [upcoming] = await found(davenport, query="yoga")
        this_week = (await davenport.plain("calendar_list_events", end="2100-01-01", limit=2))[
            "events"
        ]
        assert upcoming in this_week
        assert brief(await found(davenport, query="ravi")) == [
            ("2010-03-08T09:00", "Yoga with Ravi")
        ]
        assert brief(await found(davenport, query="course")) == [("2011-04-04T09:00", "Old course")]
        early = await found(davenport, query="course", end="2010-03-05")
        assert brief(early) == [("2010-03-04T09:00", "Old course")]


async def test_search_pages_give_every_entry_once(icloud):
    icloud.seed_events(
        [event(f"Item {n}", f"20{20 + n}0301T090000") for n in range(14)]
        + [event(f"Item r{n}", "20200301T090000", None, "RRULE:FREQ=YEARLY") for n in range(5)]
        + [entry("VTODO", "SUMMARY:Item undated"), entry("VJOURNAL", "SUMMARY:Item note")]
    )
    async with session(icloud) as davenport:
        paged, cursor = [], ""
        while cursor is not None:
            page = await davenport.plain("calendar_search", query="item", limit=4, cursor=cursor)
            assert page["total"] == 21
            paged, cursor = paged + page["events"], page.get("next_cursor")
        assert paged == await found(davenport, query="item")
    assert {each.get("kind") for each in paged[-2:]} == {"task", "note"}


async def test_free_slots_leave_out_what_is_busy_in_any_calendar(dav_account):
    add, other = dav_account.client.add_event, dav_account.client.make_calendar("Other")
    declined = meeting("host@example.org", dav_account.address, answer="DECLINED")
    add(event("Standup", "20370302T090000", "20370302T093000", "RRULE:FREQ=DAILY"))
    add(event("Lunch", "20370305T120000", "20370305T163000"), other)
    add(event("Away", "20370306", "20370307"))
    add(event("Optional", "20370305T100000", None, "TRANSP:TRANSPARENT"))
    add(event("Called off", "20370305T100000", None, "STATUS:CANCELLED"))
    add(event("Not for me", "20370305T100000", None, *declined))
    async with session(dav_account) as davenport:
        assert await slots(davenport, "2037-03-05", "2037-03-10") == [
            "05T09:30-12:00",
            "09T09:30-17:00",
        ]
        assert await slots(davenport, "2037-03-07", "2037-03-08") == ["07T09:30-17:00"]
        assert await slots(davenport, "2037-03-05T16:00", "2037-03-05T20:00") == ["05T16:30-20:00"]


async def test_working_hours_follow_their_zone_through_a_clock_change(icloud):
    icloud.seed_events([event("Call", "20370309T150000")])
    hours = {"timezone": "America/New_York", "day_start": "9:00", "day_end": "12:00"}
    async with session(icloud) as davenport:
        assert await slots(davenport, "2037-03-06", "2037-03-10", **hours) == [
            "06T15:00-18:00",
            "09T14:00-15:00",
            "09T16:00-17:00",
        ]
        night = {"day_start": "22:00", "day_end": "02:00", "weekdays": ["SA"]}
        assert await slots(davenport, "2037-03-02", "2037-03-09", **night) == ["07T22:00-02:00"]


async def test_attendees_busy_time_comes_from_the_server_and_the_unknown_are_named(
    cyrus_dav, new_account
):
    colleague = new_account("cyrus_dav")
    colleague.client.add_event(event("Private", "20370303T090000Z", "20370303T130000Z"))
    async with session(cyrus_dav) as davenport:
        result = await davenport.plain(
            "calendar_find_free_slots",
            start="2037-03-03",
            end="2037-03-04",
            duration_minutes=90,
            attendees=[colleague.address, "stranger@example.org"],
            busy=True,
        )
    assert [each["start"][11:16] for each in result["slots"] + result["busy"]] == ["14:00", "10:00"]
    assert result["unknown"] == ["stranger@example.org"]


async def test_umlauts_and_apostrophes_match_however_either_side_typed_them(icloud):
    titles = ["Mueller", "Müller", "Mu\u0308ller", "Bob’s party", "Bob's party"]
    icloud.seed_events([event(title, "20370301T090000") for title in titles])
    async with session(icloud) as davenport:
        for query, count in [("Müller", 3), ("mueller", 3), ("bob's", 2), ("“Bob’s party”", 2)]:
            assert len(await found(davenport, query=query)) == count, query
