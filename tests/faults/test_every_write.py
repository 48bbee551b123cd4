"""Every tool that writes, under every fault. A new one joins by being registered."""

import re
from functools import partial

import pytest

from davenport.registry.tool import Kind
from tests.faults.faults import DONE, FAULTS, UNKNOWN, Call
from tests.faults.stage import effect, running, staged
from tests.product.world import TOOLS, World

pytestmark = pytest.mark.anyio

# One world serves them all: what deletes gets the second twin, and what moves comes last.
WRITES = sorted((t for t in TOOLS if t.kind is Kind.WRITE), key=lambda t: t.name.endswith("_move"))
LOCAL = {"mail_save_attachment", "mail_stage_attachment", "mail_add_rule", "mail_remove_rule"}
NOTHING = (0, 0, 0)
# Things added, removed and changed, by the first word that is in the tool's name.
EFFECTS = {
    "mail_delete_draft": (1, 1, 0),
    "mail_draft": (2, 1, 0),
    "save_folder": (1, 1, 0),
    "_move": (1, 1, 0),
    "delete_calendar": (0, 2, 0),
    "passwords_delete": (0, 0, 1),
    **dict.fromkeys(["delete", "remove", "undo"], (0, 1, 0)),
    **dict.fromkeys(["create", "import", "attachment", "add_rule"], (1, 0, 0)),
    "": (0, 0, 1),
}


def call_of(stage, tool, **options):
    arguments = stage.world.arguments(tool, twin=int("delete" in tool.name))
    provider = "contacts" if tool.name == "undo" else tool.provider
    return Call(stage, provider, tool.name, arguments, tool.name not in LOCAL, **options)


async def suffer(call, fault):
    """Make the call, and hold it to all that is promised. Gives its answer and its effect."""
    stage = call.stage
    before, (latest, *_) = stage.contents(call.provider), await stage.history()
    call.proxy.arm(None)

    answer = await fault.run(call)

    status, did = answer.partition(":")[0], effect(before, stage.contents(call.provider))
    assert len(set(call.proxy.delivered)) == len(call.proxy.delivered), "a write was repeated"
    call.proxy.arm(None)
    entry, previous = await stage.history()
    journalled = "failed" if entry == latest else entry["status"]
    assert latest["change_id"] in (entry["change_id"], previous["change_id"])
    match status:
        case "done" | "outcome_unknown":
            assert journalled == status, answer
        case "partial":
            assert (journalled in (status, UNKNOWN), did != NOTHING) == (True, True)
        case _:
            assert (journalled, did) == ("failed", NOTHING), answer
    await stage.read(call.provider)
    return status, did


@pytest.mark.parametrize("name", FAULTS)
async def test_a_write_happens_once_or_not_at_all_and_says_which(name, stage, subtests):
    fault = FAULTS[name]
    for tool in WRITES:
        with subtests.test(tool.name):
            call = call_of(stage, tool)
            once = next(each for word, each in EFFECTS.items() if word in tool.name)
            before = stage.contents(call.provider)

            status, did = await suffer(call, fault)

            if tool.name == "mail_draft" and did == (1, 0, 0):  # The first of its two steps.
                assert status in ("partial", UNKNOWN)
                continue
            assert status in (fault.answers if call.sends or not fault.on_the_wire else {DONE})
            if status != DONE and did == NOTHING:
                assert await call() == DONE
                did = effect(before, stage.contents(call.provider))
            assert did == once


@pytest.mark.parametrize("name", ["dropped_before", "restart_before_the_answer"])
async def test_an_undo_of_an_unknown_outcome_takes_back_only_what_landed(name, stage, subtests):
    for tool in (tool for tool in WRITES if tool.name not in LOCAL):
        with subtests.test(tool.name):
            call = call_of(stage, tool)
            before = stage.contents(call.provider)
            await FAULTS[name].run(call)
            after, (entry, _) = stage.contents(call.provider), await stage.history()

            undone = await stage.answer("undo", {"change_id": entry["change_id"]})

            now = stage.contents(call.provider)
            if after != before and (call.provider in ("contacts", "calendar") or undone == DONE):
                assert (undone, now) == (DONE, before)
            else:
                assert (undone.partition(":")[0], now) == ("conflict", after)


@pytest.mark.parametrize(
    "name", ["dropped_before", "dropped_after", "too_many_requests", "restart_after_the_answer"]
)
async def test_a_write_of_several_requests_loses_nothing_at_any_of_them(
    name, new_world, new_account, home, subtests
):
    """This server has no MOVE and tells no new UID, so each write takes more requests."""
    usual, poor = new_world(), new_account("dovecot_poor")
    world = World(poor, usual.dav, usual.vault, usual.env).furnish()
    tools = {tool.name: tool for tool in WRITES}
    cases = [("mail_mark", 0, 1), ("mail_save_folder", 0, 1), ("mail_draft", 0, 0)]
    cases += [("mail_draft", 1, 2), ("mail_move", 0, 0), ("mail_move", 1, 1)]
    async with staged(world, home) as stage, running(stage):
        stage.proxies["mail"].censor = partial(re.sub, rb"\[(COPY|APPEND)UID [^]]*\]", b"")
        for tool, twin, spare in cases:
            with subtests.test(f"{tool} after {spare}"):
                arguments = world.arguments(tools[tool], twin)
                if tool == "mail_mark":
                    arguments["read"] = True
                call = Call(stage, "mail", tool, arguments, sends=True, spare=spare)
                kept = _undeleted(stage)
                await suffer(call, FAULTS[name])
                assert _undeleted(stage) >= kept


def _undeleted(stage):
    messages = (each for each in stage.contents("mail").values() if hasattr(each, "flags"))
    return {each.data for each in messages if r"\Deleted" not in each.flags}
