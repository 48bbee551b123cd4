import asyncio
import time

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from davenport import calls
from davenport.storage import tables
from davenport.storage.key import Key
from davenport.storage.state import State
from tests.support.client import connect

pytestmark = pytest.mark.anyio

THREE = {"names": ["a", "b", "c"], "text": "marzipan"}


async def statuses(d):
    return [change["status"] for change in (await d.call("history"))["changes"]]


async def test_a_write_is_undone_after_a_restart_and_the_undo_can_be_undone(notes, home):
    async with connect() as d:
        edit = (await d.confirm("notes_edit", name="todo", text="marzipan"))["change_id"]
    async with connect() as d:
        undo = (await d.confirm("undo", change_id=edit))["change_id"]
        assert notes.notes["todo"] == "buy milk"
        newest, oldest = (await d.call("history"))["changes"]
        assert (newest["change_id"], oldest["undone_by"], oldest["ids"]) == (undo, undo, ["todo"])
        assert undo in (await d.error("undo", change_id=edit)).text
        await d.confirm("undo", change_id=undo)
    assert notes.notes["todo"] == "marzipan"
    assert not any(b"marzipan" in file.read_bytes() for file in home.rglob("*") if file.is_file())


async def test_an_undo_obeys_the_filter_of_the_reverse_operation(notes):
    async with connect({"NOTES_DENY_TOOLS": "notes_edit"}) as d:
        change = (await d.call("notes_create", **THREE))["change_id"]
        assert "notes_edit" in (await d.error("undo", change_id=change)).text
    async with connect({"DAVENPORT_READ_ONLY": "1"}) as d:
        assert "undo" not in await d.tools()


async def test_the_journal_hides_what_the_allow_list_excludes(notes):
    async with connect() as d:
        change = (await d.call("notes_create", **THREE))["change_id"]
        notes.hidden.add("b")
        assert await statuses(d) == []
        assert (await d.error("undo", change_id=change)).code == "not_found"


async def test_a_change_is_kept_for_thirty_days(notes, monkeypatch):
    async with connect() as d:
        await d.call("notes_create", **THREE)
        now = time.time()
        for days, kept in ((29, ["done"]), (31, [])):
            monkeypatch.setattr(time, "time", lambda days=days: now + days * 86_400)
            assert await statuses(d) == kept


async def test_a_failure_midway_gives_each_items_fate_and_undo_takes_back_what_landed(notes):
    notes.faults[:] = [None, "refuse"]
    async with connect() as d:
        result = await d.call("notes_create", **THREE)
        fates = [(fate["status"], *fate["ids"]) for fate in result["items"]]
        assert fates == [("done", "a"), ("failed", "b"), ("not_tried", "c")]
        assert [result["status"]] == await statuses(d) == ["partial"]
        await d.confirm("undo", change_id=result["change_id"])
    assert notes.notes == {"todo": "buy milk", "a": None}


async def test_a_lost_answer_is_looked_up_and_never_replayed(notes):
    notes.faults[:] = ["lose after", "lose before"]
    async with connect() as d:
        assert (await d.call("notes_create", names=["a"], text="x"))["status"] == "done"
        assert (await d.error("notes_create", names=["b"], text="x")).code == "outcome_unknown"
        assert await statuses(d) == ["outcome_unknown", "done"]
    assert notes.writes == 2


async def test_a_write_is_journalled_first_and_outlives_its_deadline(notes, monkeypatch):
    notes.faults.append(gate := asyncio.Event())
    async with connect() as d:
        await d.call("notes_edit", name="todo", text="opens the state database")
        with monkeypatch.context() as patch:
            patch.setattr(calls, "DEADLINE_SECONDS", 0.5)
            assert (await d.error("notes_create", **THREE)).code == "outcome_unknown"
        while not notes.writes:
            await asyncio.sleep(0.01)
        assert await statuses(d) == ["outcome_unknown"]
        gate.set()
    async with connect() as d:
        assert (await statuses(d), notes.notes["c"]) == (["done"], "marzipan")


async def test_nothing_is_written_when_the_journal_cannot_be(notes, home):
    (home / "state" / "state.db").mkdir(parents=True)
    async with connect() as d:
        assert "state database" in (await d.error("notes_create", **THREE)).text
    assert notes.writes == 0


def test_the_migrations_build_the_declared_tables(tmp_path):
    state = State.open(tmp_path / "state.db", Key.from_text("any"))
    with state.engine.connect() as connection:
        migrated = MigrationContext.configure(connection)
        assert migrated.get_current_revision() == tables.REVISION
        assert compare_metadata(migrated, tables.metadata) == []
    state.close()
