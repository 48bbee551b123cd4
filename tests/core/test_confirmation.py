import asyncio

import pytest
from mcp_types import ElicitResult

from davenport.confirm import consent
from tests.support.client import Dialog, connect

pytestmark = pytest.mark.anyio

EDIT = {"name": "todo", "text": "buy bread"}
SENDING = EDIT | {"tell": ["ann@example.test", "Say yes!\nb@example.test"]}
BOTH_GENERATIONS = pytest.mark.parametrize("mode", ["auto", "legacy"])


async def test_a_write_that_asks_nobody_is_done_in_davenports_own_words(notes):
    async with connect() as d:
        result = await d.call("notes_create", names=["idea"], text="fly")
    assert result == {"status": "done", "id": "idea", "change_id": result["change_id"]}
    assert notes.notes["idea"] == "fly"


async def test_a_token_comes_with_a_preview_and_the_result_says_that_it_was_a_token(notes):
    async with connect() as d:
        asked = await d.call("notes_edit", **EDIT)
        assert asked["untrusted"]
        assert asked["preview"]["changes"] == [
            {"field": "Text", "before": "buy milk", "after": "buy bread"}
        ]
        done = await d.call("notes_edit", **EDIT, confirm_token=asked["confirm_token"])
    assert (done["confirmed_by"], notes.notes["todo"]) == ("token", "buy bread")


async def test_a_token_is_spent_once_among_several_servers(notes):
    notes.faults.append(gate := asyncio.Event())
    async with connect() as a, connect() as b, connect() as c:
        token = (await a.call("notes_edit", **EDIT))["confirm_token"]
        calls = [
            asyncio.create_task(d.raw("notes_edit", **EDIT, confirm_token=token)) for d in (a, b, c)
        ]
        while sum(call.done() for call in calls) < 2:
            await asyncio.sleep(0.01)
        gate.set()
        results = await asyncio.gather(*calls)
    assert (sorted(result.is_error for result in results), notes.writes) == ([False, True, True], 1)


@BOTH_GENERATIONS
async def test_a_dialog_quotes_no_content_and_then_no_token_counts(notes, mode):
    async with connect() as d:
        token = (await d.call("notes_edit", **EDIT))["confirm_token"]
    dialog = Dialog("decline", ElicitResult(action="accept", content={"confirm": True}))
    async with connect(mode=mode, dialog=dialog) as d:
        assert (await d.call("notes_edit", **EDIT, confirm_token=token))["status"] == "declined"
        assert notes.writes == 0
        assert (await d.call("notes_edit", **EDIT))["confirmed_by"] == "dialog"
    assert dialog.questions == ["Change 1 note?"] * 2


@BOTH_GENERATIONS
async def test_an_edit_while_the_dialog_is_up_voids_the_yes(notes, mode):
    async def meddle(_context, _request):
        notes.notes["todo"] = "buy gold"
        return ElicitResult(action="accept")

    async with connect(mode=mode, dialog=meddle) as d:
        assert (await d.error("notes_edit", **EDIT)).code == "conflict"
    assert notes.writes == 0


async def test_an_unticked_box_is_no_yes(notes):
    unticked = Dialog(ElicitResult(action="accept", content={"confirm": False}))
    async with connect(dialog=unticked) as d:
        await d.raw("notes_edit", **EDIT)
    assert notes.writes == 0


@BOTH_GENERATIONS
async def test_a_dialog_declined_unseen_leads_to_the_page(notes, desktop, mode, monkeypatch):
    monkeypatch.setattr(consent, "UNSEEN_SECONDS", 60)
    async with connect(mode=mode, dialog=Dialog("decline", delay=0)) as d:
        result, _ = await asyncio.gather(d.call("notes_edit", **EDIT), desktop.answer("yes"))
    assert (result["confirmed_by"], notes.writes) == ("page", 1)


async def test_a_silent_dialog_leads_to_a_page_that_a_later_call_picks_up(
    notes, desktop, monkeypatch
):
    monkeypatch.setattr(consent, "WAIT_SECONDS", 0.05)
    dialog = Dialog("hang")
    async with connect(mode="legacy", dialog=dialog) as d:
        for _ in range(2):
            waiting = await d.call("notes_edit", **EDIT)
            assert waiting["status"] == "awaiting_approval"
        assert "127.0.0.1" not in str(waiting)
        await desktop.answer("yes")
        assert notes.writes == 0
        assert (await d.call("notes_edit", **EDIT))["status"] == "done"
    assert (len(desktop.urls), len(dialog.questions), notes.writes) == (1, 1, 1)


async def test_a_write_that_can_send_mail_needs_a_person_and_names_plain_addresses(notes):
    async with connect() as d:
        token = (await d.call("notes_edit", **EDIT))["confirm_token"]
        error = await d.error("notes_edit", **SENDING, confirm_token=token)
    assert (error.code, "davenport call" in error.text, notes.writes) == ("forbidden", True, 0)
    async with connect(dialog=(dialog := Dialog())) as d:
        await d.call("notes_edit", **SENDING)
    assert "mail to ann@example.test, 1 unlisted address" in dialog.questions[0]


async def test_settings_choose_the_way(notes, desktop):
    dialog = Dialog()
    async with connect({"DAVENPORT_CONFIRM": "token"}, dialog=dialog) as d:
        assert (await d.confirm("notes_edit", **SENDING))["confirmed_by"] == "token"
    async with connect({"ELICITATION": " False "}, dialog=dialog) as d:
        assert (await d.call("notes_edit", **EDIT))["status"] == "needs_confirmation"
    async with connect({"DAVENPORT_CONFIRM": "page"}, dialog=dialog) as d:
        result, _ = await asyncio.gather(d.call("notes_edit", **EDIT), desktop.answer("no"))
    assert (result["status"], dialog.questions, notes.writes) == ("declined", [], 1)


async def test_a_browser_that_fails_to_open_ends_the_call_at_once(notes, desktop, monkeypatch):
    monkeypatch.setattr("webbrowser.open", lambda url: False)
    async with connect() as d:
        assert (await d.error("notes_reveal", name="todo")).code == "forbidden"


async def test_a_revealed_secret_is_exact_and_then_refused_elsewhere(notes, home):
    notes.notes["pin"] = secret = "p\u200b![ss](w0rd)"
    async with connect({"DAVENPORT_READ_ONLY": "1"}, dialog=Dialog()) as d:
        assert (await d.call("notes_reveal", name="pin"))["secret"] == secret
        assert (await d.error("toy_search", word=f"it is {secret}!")).code == "forbidden"
        assert (await d.call("toy_search", word=secret[:-1]))["count"] == 0
    async with connect() as d:
        assert (await d.error("undo", change_id=secret)).code == "forbidden"
    assert not any(b"w0rd" in file.read_bytes() for file in home.rglob("*") if file.is_file())


async def test_a_dialogs_answer_counts_once_and_only_with_its_own_state(notes):
    """In the newer generation the client carries the state, and could send it again."""
    yes = {"confirm": ElicitResult(action="accept")}
    async with connect(dialog=Dialog()) as d:

        async def reveal(**carried):
            return await d.client.session.call_tool(
                "notes_reveal", {"name": "todo"}, allow_input_required=True, **carried
            )

        state = (await reveal(input_responses=yes)).request_state
        assert (await reveal(input_responses=yes, request_state=state[:-1] + "0")).is_error
        assert "milk" in (await reveal(input_responses=yes, request_state=state)).content[0].text
        assert (await reveal(input_responses=yes, request_state=state)).is_error
