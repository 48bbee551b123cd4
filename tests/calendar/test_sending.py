"""No write makes a server mail anyone without a person's yes. Both servers here really send."""

import pytest

from tests.calendar.objects import event, listed, meeting, session, stored
from tests.support.client import Dialog, ToolError

pytestmark = pytest.mark.anyio

ANN, BOB, HOST = "ann@example.org", "bob@example.org", "host@example.org"
WEEKLY = "RRULE:FREQ=WEEKLY;COUNT=3"
SPRING = ("2037-03-01", "2037-06-01")


async def insist(davenport, tool, **arguments):
    """Spend every token that is offered, as a model would."""
    try:
        result = await davenport.call(tool, **arguments)
        while token := result.get("confirm_token"):
            result = await davenport.call(tool, **arguments, confirm_token=token)
    except ToolError as error:
        return error.code
    return result["status"]


def updates(id, *changes):
    scopes = ("occurrence", "following", "series")
    every = [
        ("calendar_update_event", {"id": id, "scope": s, **each})
        for each in changes
        for s in scopes
    ]
    return every + [("calendar_delete", {"id": id, "scope": scope}) for scope in scopes]


async def assert_all_refused(account, davenport, calls):
    sent, items = account.sent(), account.client.events()
    for tool, arguments in calls:
        assert await insist(davenport, tool, **arguments) == "forbidden", (tool, arguments)
    assert (account.sent(), account.client.events()) == (sent, items)


@pytest.fixture(params=["cyrus_dav", "xandikos_mailing"])
def account(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("parameter", ["", ";SCHEDULE-AGENT=CLIENT"])
async def test_a_model_alone_cannot_send_as_the_organizer(account, parameter):
    people = [
        line.replace("ATTENDEE", f"ATTENDEE{parameter}") for line in meeting(account.address, ANN)
    ]
    account.client.add_event(event("Plan", "20370303T100000", None, WEEKLY, *people))
    account.client.add_event(event("Alone", "20370302T100000"))
    account.client.make_calendar("Work")
    async with session(account) as davenport:
        alone, _, second, _ = (each["id"] for each in await listed(davenport, *SPRING))
        new = {"summary": "New", "attendees": [BOB], "calendar": "Calendar"}
        calls = [
            ("calendar_create_event", {**new, "start": "2037-03-04T10:00"}),
            ("calendar_create_event", {**new, "start": "2001-03-04T10:00"}),
            ("calendar_update_event", {"id": alone, "add_attendees": [BOB]}),
            ("calendar_update_event", {"id": second, "scope": "series", "calendar": "Work"}),
            (
                "calendar_update_event",
                {"id": second, "scope": "series", "recurrence": "FREQ=DAILY"},
            ),
            ("calendar_delete_calendar", {"id": "Calendar"}),
            *updates(
                second,
                {"summary": "B"},
                {"description": "B", "location": "B"},
                {"start": "2037-03-10T12:00"},
                {"free": True},
                {"alarms": [5]},
                {"add_attendees": [BOB]},
                {"remove_attendees": [ANN]},
                {"clear": ["attendees"]},
            ),
        ]
        await assert_all_refused(account, davenport, calls)


async def test_a_model_alone_cannot_send_as_a_guest(account):
    people = meeting(HOST, account.address, ANN)
    account.client.add_event(event("Plan", "20370303T100000", None, WEEKLY, *people))
    async with session(account) as davenport:
        second = (await listed(davenport, *SPRING))[1]["id"]
        answers = [
            ("calendar_respond", {"id": second, "answer": "declined", "scope": scope})
            for scope in ("occurrence", "following", "series")
        ]
        edits = updates(second, {"summary": "B"}, {"start": "2037-03-10T12:00"}, {"alarms": [5]})
        await assert_all_refused(account, davenport, answers + edits)


async def test_a_yes_sends_to_those_it_named_and_a_model_alone_cannot_undo_it(account):
    async with session(account, dialog=(dialog := Dialog())) as person, session(account) as model:

        async def said_yes(tool, **arguments):
            before = len(account.sent())
            done = await person.call(tool, **arguments)
            assert len(account.sent()) > before, tool
            await assert_all_refused(account, model, [("undo", {"change_id": done["change_id"]})])
            return done

        new = {"summary": "Secret plan", "start": "2037-03-03T10:00", "calendar": "Calendar"}
        id = (await said_yes("calendar_create_event", **new, attendees=[f"Ann <{ANN}>"]))["id"]
        assert ANN in dialog.questions[-1] and "Secret" not in dialog.questions[-1]
        await said_yes("calendar_update_event", id=id, add_attendees=[BOB], remove_attendees=[ANN])
        assert ANN in dialog.questions[-1] and BOB in dialog.questions[-1]
        moved = await said_yes("calendar_update_event", id=id, start="2037-03-03T12:00")
        assert "SEQUENCE:2" in stored(account)
        await said_yes("undo", change_id=moved["change_id"])
        assert {"SEQUENCE:3", "DTSTART;TZID=Europe/Berlin:20370303T100000"} <= set(stored(account))
        await said_yes("calendar_delete", id=id)
    assert account.client.events() == {}


async def test_an_organizer_cannot_pass_for_the_person_by_an_email_parameter(icloud):
    people = f"ORGANIZER;EMAIL={icloud.address}:{HOST}", f"ATTENDEE:mailto:{icloud.address}"
    icloud.seed_events([event("Plan", "20370303T100000", None, *people)])
    async with session(icloud, dialog=(dialog := Dialog())) as davenport:
        await davenport.call("calendar_delete", id=(await listed(davenport, *SPRING))[0]["id"])
    assert f"may send mail to {HOST}" in dialog.questions[0]


async def test_a_no_sends_nothing(cyrus_dav):
    async with session(cyrus_dav, dialog=Dialog("decline")) as davenport:
        new = {"summary": "A", "start": "2037-03-03T10:00", "attendees": [ANN]}
        assert await insist(davenport, "calendar_create_event", **new) == "declined"
    assert (cyrus_dav.sent(), cyrus_dav.client.events()) == ([], {})


async def test_answering_for_later_occurrences_leaves_the_earlier_ones(cyrus_dav):
    people = meeting(HOST, cyrus_dav.address)
    cyrus_dav.client.add_event(event("Short", "20370303T100000", None, WEEKLY, *people))
    cyrus_dav.client.add_event(
        event("Endless", "20370304T100000", None, "RRULE:FREQ=WEEKLY", *people)
    )
    async with session(cyrus_dav, dialog=Dialog()) as davenport:
        for each in (await listed(davenport, *SPRING))[2:4]:
            await davenport.call(
                "calendar_respond", id=each["id"], answer="declined", scope="following"
            )
        answers = [each["my_answer"] for each in await listed(davenport, *SPRING)]
    assert answers == ["needs-action"] * 2 + ["declined"] * (len(answers) - 2)
    assert all("METHOD:REPLY" in mail and HOST in mail for mail in cyrus_dav.sent())
    assert len(cyrus_dav.sent()) >= 2


async def test_asking_for_others_free_time_mails_nobody(account):
    async with session(account) as davenport:
        found = await davenport.plain(
            "calendar_find_free_slots",
            start="2037-03-03",
            end="2037-03-04",
            duration_minutes=30,
            attendees=[ANN],
        )
    assert (found["unknown"], account.sent()) == ([ANN], [])


async def test_a_task_with_an_assignee_needs_a_person_too(icloud):
    data = event("Chore", "20370303T100000", None, *meeting(icloud.address, ANN))
    icloud.seed_events([data.replace(b"VEVENT", b"VTODO")])
    async with session(icloud) as davenport:
        [task] = (await davenport.plain("calendar_list_tasks"))["tasks"]
        await assert_all_refused(
            icloud, davenport, [("calendar_save_task", {"id": task["id"], "done": True})]
        )
