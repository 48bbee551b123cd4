"""Writing events and calendars, on every server."""

import pytest

from tests.calendar.objects import (
    ALARM,
    brief,
    event,
    exception,
    lines_of,
    listed,
    meeting,
    session,
    stored,
)
from tests.support.client import Dialog

pytestmark = pytest.mark.anyio

SPRING = ("2037-03-01", "2037-06-01")
TEAM = event(
    "Team",
    "20370303T100000",
    "20370303T110000",
    "RRULE:FREQ=WEEKLY;BYDAY=TU;COUNT=6",
    "EXDATE;TZID=Europe/Berlin:20370324T100000",
    "X-ROOM;X-FLOOR=2:Blue",
    *ALARM,
    exceptions=[exception("20370331T100000", "Team (late)", "20370331T150000", "20370331T160000")],
)
AS_PLANNED = [
    ("2037-03-03T10:00", "Team"),
    ("2037-03-10T10:00", "Team"),
    ("2037-03-17T10:00", "Team"),
    ("2037-03-31T15:00", "Team (late)"),
    ("2037-04-07T10:00", "Team"),
]


async def spring(davenport):
    return brief(await listed(davenport, *SPRING))


async def ids(davenport):
    return [each["id"] for each in await listed(davenport, *SPRING)]


async def test_a_new_event_is_stored_with_its_zone_reports_clashes_and_can_be_undone(dav_account):
    other = dav_account.client.add_event(event("Dentist", "20370310T153000"))
    async with session(dav_account) as davenport:
        done = await davenport.plain(
            "calendar_create_event",
            summary="Call; with Zoë, \\ and\nATTENDEE:mailto:x@example.org",
            start="2037-03-03T10:00",
            timezone="America/New_York",
            recurrence="RRULE:FREQ=WEEKLY;UNTIL=20370310",
            alarms=[10],
            calendar="Calendar",
        )
        assert brief(done["clashes"]) == [("2037-03-10T15:30", "Dentist")]
        got = (await davenport.plain("calendar_get", id=done["id"]))["event"]
        assert got["summary"] == "Call; with Zoë, \\ and\nATTENDEE:mailto:x@example.org"
        assert (got["alarms"], "attendees" in got) == ([10], False)
        starts = [start for start, _ in await spring(davenport)]
        assert starts == ["2037-03-03T16:00", "2037-03-10T15:00", "2037-03-10T15:30"]
        dav_account.client.remove(other)
        lines = stored(dav_account)
        assert {"DTSTART;TZID=America/New_York:20370303T100000", "TZID:America/New_York"} <= set(
            lines
        )
        await davenport.confirm("undo", change_id=done["change_id"])
    assert dav_account.client.events() == {}


async def test_each_scope_changes_just_its_occurrences_and_is_undone(dav_account):
    dav_account.client.add_event(TEAM)
    outcomes = {
        "occurrence": [*AS_PLANNED[:2], ("2037-03-18T11:00", "Team"), *AS_PLANNED[3:]],
        "following": [
            *AS_PLANNED[:2],
            ("2037-03-18T11:00", "Team"),
            ("2037-04-01T16:00", "Team (late)"),
            ("2037-04-08T11:00", "Team"),
        ],
        "series": [
            ("2037-03-04T11:00", "Team"),
            ("2037-03-11T11:00", "Team"),
            ("2037-03-18T11:00", "Team"),
            ("2037-04-01T16:00", "Team (late)"),
            ("2037-04-08T11:00", "Team"),
        ],
    }
    async with session(dav_account) as davenport:
        third = (await ids(davenport))[2]
        for scope, expected in outcomes.items():
            done = await davenport.confirm(
                "calendar_update_event", id=third, scope=scope, start="2037-03-18T11:00"
            )
            assert await spring(davenport) == expected, scope
            got = (await davenport.plain("calendar_get", id=done["id"]))["event"]
            assert (got["end"][:16], got["alarms"]) == ("2037-03-18T12:00", [15])
            items = dav_account.client.events().values()
            assert len(items) == 1 + (scope == "following")
            assert all(b"X-ROOM" in data for data in items)
            await davenport.confirm("undo", change_id=done["change_id"])
            assert await spring(davenport) == AS_PLANNED


async def test_each_scope_deletes_just_its_occurrences_and_is_undone(dav_account):
    dav_account.client.add_event(TEAM)
    outcomes = {
        "occurrence": AS_PLANNED[:3] + AS_PLANNED[4:],
        "following": AS_PLANNED[:3],
        "series": [],
    }
    async with session(dav_account) as davenport:
        late = (await ids(davenport))[3]
        assert "scope" in (await davenport.error("calendar_delete", id=late)).text
        for scope, expected in outcomes.items():
            done = await davenport.confirm("calendar_delete", id=late, scope=scope)
            assert await spring(davenport) == expected, scope
            assert len(dav_account.client.events()) == bool(expected)
            await davenport.confirm("undo", change_id=done["change_id"])
            assert await spring(davenport) == AS_PLANNED


async def test_an_event_moves_to_another_calendar_and_back(dav_account):
    work = dav_account.client.make_calendar("Work")
    dav_account.client.add_event(event("Review", "20370303T100000"))
    async with session(dav_account) as davenport:
        [old] = await ids(davenport)
        done = await davenport.confirm(
            "calendar_update_event", id=old, calendar="Work", location="B"
        )
        assert "LOCATION:B" in stored(dav_account, work)
        assert await ids(davenport) == [done["id"]]
        assert (await davenport.error("calendar_get", id=old)).code == "not_found"
        await davenport.confirm("undo", change_id=done["change_id"])
    assert "LOCATION:B" not in stored(dav_account)
    assert dav_account.client.events(work) == {}


async def test_an_answer_changes_the_persons_status_alone(dav_account):
    people = meeting("host@example.org", "ann@example.org", dav_account.address)
    dav_account.client.add_event(event("Offsite", "20370303T100000", None, *people))
    async with session(dav_account, dialog=(dialog := Dialog())) as davenport:
        [invitation] = await listed(davenport, *SPRING)
        assert invitation["my_answer"] == "needs-action"
        await davenport.call("calendar_respond", id=invitation["id"], answer="tentative")
    assert "host@example.org" in dialog.questions[0]
    attendees = [line for line in stored(dav_account) if line.startswith("ATTENDEE")]
    assert [("TENTATIVE" in line, dav_account.address in line) for line in sorted(attendees)] == [
        (False, False),
        (True, True),
    ]


async def test_a_calendar_is_created_renamed_deleted_and_brought_back_whole(dav_account):
    async def named(name):
        calendars = (await davenport.plain("calendar_list_calendars"))["calendars"]
        return [each for each in calendars if each["name"] == name]

    async with session(dav_account, dialog=(dialog := Dialog())) as davenport:
        id = (await davenport.call("calendar_save_calendar", name="R&D <1>", color="#f80"))["id"]
        assert [each["color"][:7] for each in await named("R&D <1>")] == ["#FF8800"]
        await davenport.call(
            "calendar_create_event", summary="Demo", start="2037-03-03", calendar=id
        )
        assert dialog.questions == []
        await davenport.call("calendar_save_calendar", id=id, name="Lab")
        done = await davenport.call("calendar_delete_calendar", id=id)
        assert "1 entry" in dialog.questions[-1]
        assert (await named("Lab"), await spring(davenport)) == ([], [])
        await davenport.call("undo", change_id=done["change_id"])
        assert len(await named("Lab")) == 1
        assert await spring(davenport) == [("2037-03-03", "Demo")]


async def test_an_edit_keeps_every_line_that_it_does_not_name(icloud):
    data = event(
        "Old", "20370303T100000", None, "x-Odd;a=b:1\\,2", "not a line", "SEQUENCE:3", *ALARM
    )
    url = icloud.client.add_event(data.replace(b"Europe/Berlin", b"W. Europe Standard Time"))
    before = icloud.client.read(url)
    async with session(icloud) as davenport:
        [id] = await ids(davenport)
        done = await davenport.confirm("calendar_update_event", id=id, summary="New")
        changed = set(stored(icloud)) ^ set(lines_of(before))
        assert {line.split(":")[0] for line in changed} == {"SUMMARY", "DTSTAMP", "LAST-MODIFIED"}
        await davenport.confirm("undo", change_id=done["change_id"])
        assert icloud.client.read(url) == before
        await davenport.confirm("calendar_update_event", id=id, start="2037-03-05")
    kept = {"DTSTART;TZID=W. Europe Standard Time:20370305T100000", "DURATION:PT1H", "SEQUENCE:4"}
    assert kept | {"TZID:W. Europe Standard Time"} <= set(stored(icloud))


async def test_a_split_whose_second_write_fails_loses_nothing(icloud, monkeypatch):
    url = icloud.client.add_event(TEAM)
    put = icloud.protocol.put

    def refuse_to_replace(request):
        return (403, {}, b"") if "if-match" in request.headers else put(request)

    async with session(icloud) as davenport:
        third = (await ids(davenport))[2]
        monkeypatch.setattr(icloud.protocol, "put", refuse_to_replace)
        done = await davenport.confirm(
            "calendar_update_event", id=third, scope="following", summary="New"
        )
        assert done["status"] == "partial"
        assert icloud.client.read(url) == TEAM
        assert len(await spring(davenport)) == len(AS_PLANNED) + 3
        await davenport.confirm("undo", change_id=done["change_id"])
        assert await spring(davenport) == AS_PLANNED


async def test_an_approval_is_void_once_someone_else_changed_the_event(radicale):
    url = radicale.client.add_event(event("Old", "20370303T100000", uid="one"))
    async with session(radicale) as davenport:
        [id] = await ids(davenport)
        asked = await davenport.call("calendar_delete", id=id)
        assert "warnings" not in asked
        radicale.client.store(url, event("Theirs", "20370303T100000", uid="one"))
        await davenport.raw("calendar_delete", id=id, confirm_token=asked["confirm_token"])
    assert "SUMMARY:Theirs" in stored(radicale)


async def test_times_that_a_clock_change_skips_or_doubles_get_a_clear_answer(icloud):
    async with session(icloud) as davenport:
        skipped = await davenport.error(
            "calendar_create_event", summary="A", start="2027-03-28T02:30"
        )
        assert "does not exist" in skipped.text and "2027-03-28T03:30" in skipped.text
        doubled = await davenport.error(
            "calendar_create_event", summary="A", start="2027-10-31T02:30"
        )
        assert "2027-10-31T02:30+02:00" in doubled.text and "2027-10-31T02:30+01:00" in doubled.text
        assert icloud.client.events() == {}
        for offset in ("+02:00", "+01:00"):
            await davenport.call(
                "calendar_create_event", summary="A", start=f"2027-10-31T02:30{offset}"
            )
        events = await listed(davenport, "2027-10-31", "2027-11-01")
    assert [(each["start"][11:], each["end"][11:]) for each in events] == [
        ("02:30:00+02:00", "02:30:00+01:00"),
        ("02:30:00+01:00", "03:30:00+01:00"),
    ]


async def test_bad_arguments_are_refused_with_their_cause_and_store_nothing(icloud):
    causes = {
        "INTERVAL": {"recurrence": "FREQ=DAILY;INTERVAL=0"},
        "never matches": {"recurrence": "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"},
        "RRULE text": {"recurrence": "every week"},
        "not both": {"recurrence": "FREQ=DAILY;COUNT=2;UNTIL=20380101"},
        "ends before": {"recurrence": "FREQ=DAILY;UNTIL=20200101"},
        "after start": {"end": "2037-03-03T09:00"},
        "both be dates": {"end": "2037-03-04"},
        "IANA": {"timezone": "Mars/Olympus"},
        "mail address": {"attendees": ["Ann"]},
    }
    async with session(icloud) as davenport:
        for cause, more in causes.items():
            error = await davenport.error(
                "calendar_create_event", summary="A", start="2037-03-03T10:00", **more
            )
            assert (error.code, cause in error.text) == ("invalid_input", True), error.text
    assert icloud.client.events() == {}


async def test_a_read_only_calendar_refuses_every_write_before_anyone_is_asked(icloud):
    icloud.client.add_event(event("Holiday", "20370303", "20370304"))
    icloud.folder(icloud.calendar).read_only = True
    async with session(icloud) as davenport:
        [id] = await ids(davenport)
        for tool, arguments in {
            "calendar_create_event": {
                "summary": "A",
                "start": "2037-03-03",
                "calendar": "Calendar",
            },
            "calendar_update_event": {"id": id, "summary": "B"},
            "calendar_delete": {"id": id},
            "calendar_save_calendar": {"id": "Calendar", "name": "B"},
            "calendar_delete_calendar": {"id": "Calendar"},
        }.items():
            error = await davenport.error(tool, **arguments)
            assert (error.code, "read-only" in error.text) == ("forbidden", True), tool


async def test_a_series_moved_by_an_exception_in_utc_stays_on_its_own_clock(icloud):
    own = [exception("20370303T100000", "Own", "20370303T140000Z")]
    icloud.client.add_event(
        event("A", "20370303T100000", None, "RRULE:FREQ=MONTHLY;COUNT=2", exceptions=own)
    )
    async with session(icloud) as davenport:
        first = (await ids(davenport))[0]
        await davenport.confirm(
            "calendar_update_event", id=first, scope="series", start="2037-03-03T11:00"
        )
        assert await spring(davenport) == [("2037-03-03T11:00", "Own"), ("2037-04-03T11:00", "A")]


async def test_clearing_the_recurrence_leaves_the_named_occurrence(icloud):
    lines = ["RRULE:FREQ=DAILY", "LOCATION:Here", "DESCRIPTION:Text", *ALARM]
    icloud.client.add_event(event("A", "20370303T100000", None, *lines))
    async with session(icloud) as davenport:
        second = (await ids(davenport))[1]
        emptied = {"location": None, "clear": ["description", "alarms", "recurrence"]}
        done = await davenport.confirm(
            "calendar_update_event", id=second, scope="series", **emptied
        )
        got = (await davenport.plain("calendar_get", id=done["id"]))["event"]
    assert got["start"][:16] == "2037-03-04T10:00"
    assert not got.keys() & {"location", "description", "alarms", "recurring"}


async def test_an_event_stored_in_utc_keeps_its_local_time_once_it_repeats(radicale):
    radicale.client.add_event(event("Choir", "20370324T180000Z"))
    async with session(radicale) as davenport:
        [id] = await ids(davenport)
        await davenport.confirm("calendar_update_event", id=id, recurrence="FREQ=WEEKLY;COUNT=2")
        starts = [start for start, _ in await spring(davenport)]
    assert starts == ["2037-03-24T19:00", "2037-03-31T19:00"]
    assert "DTSTART;TZID=Europe/Berlin:20370324T190000" in stored(radicale)


async def test_an_occurrence_in_a_skipped_hour_reads_the_same_in_a_list_and_in_full(radicale):
    radicale.client.add_event(event("Backup", "20370328T023000", None, "RRULE:FREQ=DAILY;COUNT=2"))
    async with session(radicale) as davenport:
        _, skipped = await listed(davenport, *SPRING)
        got = await davenport.plain("calendar_get", id=skipped["id"])
    assert skipped["start"] == got["event"]["start"] == "2037-03-29T03:30:00+02:00"


async def test_a_zone_name_that_would_miss_summer_time_is_refused(radicale):
    async with session(radicale) as davenport:
        error = await davenport.error(
            "calendar_create_event", summary="Call", start="2037-07-01T10:00", timezone="EST"
        )
    assert "IANA name" in str(error)
    assert radicale.client.events() == {}


async def test_a_question_names_what_was_asked_for_and_what_goes_with_it(radicale):
    radicale.client.add_event(TEAM)
    dialog = Dialog(delay=0)
    async with session(radicale, dialog=dialog) as davenport:
        first, _, third, *_ = await ids(davenport)
        await davenport.call("calendar_update_event", id=third, scope="following", location="Hall")
        await davenport.call("calendar_update_event", id=first, scope="series", recurrence=None)
    split, stopped = dialog.questions
    assert split.startswith("Change the location of the occurrences from Tue 2037-03-17 10:00 on")
    assert "All other occurrences are removed." in stopped


async def test_a_new_entry_goes_to_the_default_calendar_of_the_settings(radicale):
    club = radicale.client.make_calendar("Ann’s club")
    new = {"summary": "Match", "start": "2037-03-01"}
    for env, code in [({}, "invalid_input"), ({"CALDAV_DEFAULT_CALENDAR": "Gone"}, "not_config")]:
        async with session(radicale, **env) as davenport:
            error = str(await davenport.error("calendar_create_event", **new))
        assert error.startswith(code)
        assert "CALDAV_DEFAULT_CALENDAR" in error
    async with session(radicale, CALDAV_DEFAULT_CALENDAR="ann's club") as davenport:
        await davenport.call("calendar_create_event", **new)
        await davenport.call("calendar_save_task", summary="Kit")
        calendars = (await davenport.plain("calendar_list_calendars"))["calendars"]
    assert [each["name"] for each in calendars if each.get("default")] == ["Ann’s club"]
    assert (len(radicale.client.events(club)), radicale.client.events()) == (2, {})


async def test_a_calendars_colour_can_be_cleared(radicale):
    async with session(radicale) as davenport:
        made = await davenport.call("calendar_save_calendar", name="Club", color="#1E90FF")
        await davenport.confirm("calendar_save_calendar", id=made["id"], color=None)
        calendars = (await davenport.plain("calendar_list_calendars"))["calendars"]
    assert [each.get("color") for each in calendars if each["name"] == "Club"] == [None]


async def test_a_server_that_keeps_guests_from_editing_says_so(new_account):
    account = new_account("xandikos")
    people = meeting("host@example.org", account.address)
    account.client.add_event(event("Offsite", "20370303T100000", None, *people))
    async with session(account, dialog=Dialog(delay=0)) as davenport:
        [id] = await ids(davenport)
        error = await davenport.error("calendar_update_event", id=id, summary="Mine")
    assert (error.code, "only the organizer" in str(error)) == ("forbidden", True)
    assert "SUMMARY:Offsite" in stored(account)
