"""Tasks and notes."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.calendar.objects import at, entry, session, stored

pytestmark = pytest.mark.anyio


async def tasks(davenport, **arguments):
    return (await davenport.plain("calendar_list_tasks", **arguments))["tasks"]


async def test_tasks_are_saved_ordered_nested_completed_and_deleted(dav_account):
    async with session(dav_account) as davenport:

        async def new(summary, **more):
            return (await davenport.call("calendar_save_task", summary=summary, **more))["id"]

        move = await new("Move house", due="2037-03-05", calendar="Calendar")
        await new("Someday", calendar="Calendar")
        pack = await new("Pack", due="2037-03-05", priority=1, parent=move)
        await new("Late", due="2020-01-01T09:00", calendar="Calendar")
        found = await tasks(davenport)
        assert [each["summary"] for each in found] == ["Late", "Pack", "Move house", "Someday"]
        assert (found[0]["overdue"], found[1]["parent"], found[1]["due"]) == (
            True,
            move,
            "2037-03-05",
        )
        assert len(await tasks(davenport, due_before="2037-03-05")) == 1
        assert "subtask" in (await davenport.error("calendar_save_task", id=move, parent=pack)).text

        await davenport.confirm("calendar_save_task", id=pack, done=True, clear=["due"])
        assert pack not in str(await tasks(davenport))
        got = (await davenport.plain("calendar_get", id=pack))["task"]
        assert (got["done"], got["parent"], "due" in got) == (True, move, False)
        assert (await tasks(davenport, include_completed=True))[-1]["id"] == pack
        await davenport.confirm("calendar_delete", id=move)
    items = dav_account.client.events().values()
    assert (len(items), sum(b"STATUS:COMPLETED" in data for data in items)) == (3, 1)


async def test_completing_a_repeating_task_advances_it_until_its_count_is_spent(dav_account):
    async with session(dav_account) as davenport:
        rent = {"summary": "Rent", "due": "2037-01-31", "recurrence": "FREQ=MONTHLY;COUNT=2"}
        id = (await davenport.call("calendar_save_task", **rent, calendar="Calendar"))["id"]
        done = await davenport.confirm("calendar_save_task", id=id, done=True)
        assert [each["due"] for each in [done, *await tasks(davenport)]] == ["2037-03-31"] * 2
        assert "DUE;VALUE=DATE:20370331" in stored(dav_account)
        await davenport.confirm("calendar_save_task", id=id, done=True)
        assert await tasks(davenport) == []
    assert "STATUS:COMPLETED" in stored(dav_account)


async def test_a_note_is_saved_found_added_to_and_deleted(dav_account):
    async with session(dav_account) as davenport:
        note = {"summary": "Minutes", "description": "First", "date": "2027-03-05"}
        id = (await davenport.call("calendar_save_note", **note, calendar="Calendar"))["id"]
        await davenport.confirm("calendar_save_note", id=id, append_description="Second")
        [hit] = (await davenport.plain("calendar_search", query="second", kind="note"))["events"]
        got = (await davenport.plain("calendar_get", id=hit["id"]))["note"]
        assert (got["date"], got["description"]) == ("2027-03-05", "First\nSecond")
        assert "BEGIN:VJOURNAL" in stored(dav_account)
        assert (
            "calendar_save_note"
            in (await davenport.error("calendar_save_task", id=id, done=True)).text
        )
        await davenport.confirm("calendar_delete", id=id)
    assert dav_account.client.events() == {}


async def test_a_task_that_has_repeated_for_years_is_not_years_overdue(icloud):
    icloud.seed_events(
        [entry("VTODO", "SUMMARY:Bins", at("DUE", "20200106T070000Z"), "RRULE:FREQ=WEEKLY")]
    )
    async with session(icloud) as davenport:
        [task] = await tasks(davenport)
        due = datetime.fromisoformat(task["due"])
        assert timedelta() <= datetime.now(UTC) - due < timedelta(days=7)
        assert task["missed"] > 200
        await davenport.confirm("calendar_save_task", id=task["id"], done=True)
        [task] = await tasks(davenport)
        assert (datetime.fromisoformat(task["due"]), "missed" in task) == (
            due + timedelta(days=7),
            False,
        )
        await davenport.confirm("calendar_save_task", id=task["id"], due="2037-03-04T09:00")
        assert (await tasks(davenport))[0]["due"] == "2037-03-04T09:00:00+01:00"


async def test_a_task_whose_completions_are_exceptions_gains_another(icloud):
    first = [at("RECURRENCE-ID", "20370302"), at("DTSTART", "20370302"), "STATUS:COMPLETED"]
    series = [
        "SUMMARY:Water",
        at("DTSTART", "20370302"),
        at("DUE", "20370303"),
        "RRULE:FREQ=WEEKLY",
    ]
    icloud.seed_events([entry("VTODO", *series, exceptions=[first])])
    async with session(icloud) as davenport:
        [task] = await tasks(davenport)
        assert task["due"] == "2037-03-10"
        done = await davenport.confirm("calendar_save_task", id=task["id"], done=True)
    assert (done["due"], stored(icloud).count("STATUS:COMPLETED")) == ("2037-03-17", 2)


async def test_a_task_with_only_a_due_date_and_a_broken_alarm_is_read(icloud, cases):
    icloud.seed_events([(cases / "c10-task-due-date-only.ics").read_bytes()])
    async with session(icloud) as davenport:
        [task] = await tasks(davenport)
        got = (await davenport.plain("calendar_get", id=task["id"]))["task"]
    assert (task["summary"], task["due"]) == ("Renew library card", "2027-03-05")
    assert (got["due"], got.keys() & {"start", "done", "alarms"}) == ("2027-03-05", set())


async def test_upgraded_icloud_reminders_are_said_to_be_out_of_reach(icloud):
    reminders = icloud.client.make_calendar("Reminders ⚠️", components=["VTODO"])
    icloud.seed_events([entry("VTODO", "SUMMARY:Where are my reminders?")], reminders)
    async with session(icloud) as davenport:
        result = await davenport.plain("calendar_list_tasks")
        refusal = await davenport.error("calendar_save_task", summary="A", calendar="Reminders ⚠️")
    assert (result["tasks"], result["complete"]) == ([], False)
    assert "Reminders" in result["warnings"][0] and "Reminders" in refusal.text


async def test_a_task_due_in_utc_keeps_its_local_time_once_it_repeats(radicale):
    radicale.client.add_event(entry("VTODO", "SUMMARY:Bins", "DUE:20370324T180000Z"))
    async with session(radicale) as davenport:
        [task] = (await davenport.plain("calendar_list_tasks"))["tasks"]
        done = await davenport.confirm(
            "calendar_save_task", id=task["id"], recurrence="FREQ=WEEKLY", done=True
        )
    assert done["due"] == "2037-03-31T19:00:00+02:00"
