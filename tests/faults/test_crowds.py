"""Many calls at once, in one process and in several."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.faults.stage import READS
from tests.support.client import connect

pytestmark = pytest.mark.anyio


def creations(name):
    return {
        "contacts_create": {"formatted_name": name, "address_book": "Contacts"},
        "calendar_create_event": {"summary": name, "start": "2031-03-05", "calendar": "Calendar"},
        "mail_draft": {"subject": name},
        "passwords_create": {"label": name, "generate": True},
    }


async def crowd(stage, sessions):
    """Through each session at once: a read of every provider, and a write to it."""
    before = {provider: len(stage.contents(provider)) for provider in READS}
    reads = [stage.read(provider, d) for d in sessions for provider in READS]
    writes = [
        stage.answer(tool, arguments, d)
        for number, d in enumerate(sessions)
        for tool, arguments in creations(f"Crowd {number}").items()
    ]

    answers = await asyncio.gather(*writes, *reads)

    assert answers[: len(writes)] == ["done"] * len(writes)
    added = {provider: len(stage.contents(provider)) - before[provider] for provider in READS}
    each = len(sessions)
    assert added == {"contacts": 2 * each, "calendar": 2 * each, "mail": each, "passwords": each}
    history = (await sessions[0].call("history", limit=50))["changes"]
    assert [change["status"] for change in history] == ["done"] * len(writes)
    for d in sessions:
        found = await d.call("search", query="Crowd", limit=50)
        assert [len(found[kind]) for kind in ("contacts", "events", "messages")] == [each] * 3


async def test_forty_calls_at_once_on_a_cold_start_are_all_answered(cold):
    async with connect(cold.env) as d:
        await crowd(cold, [d] * 5)


async def test_four_processes_start_on_one_empty_home_and_spend_a_token_once(cold):
    async with AsyncExitStack() as stack:
        sessions = [
            await stack.enter_async_context(connect(cold.env, stdio=True)) for _ in range(4)
        ]
        await crowd(cold, sessions)

        (message, *_) = (await cold.read("mail", sessions[0]))["messages"]
        moving = {"ids": [message["id"]], "destination": "trash"}
        moving["confirm_token"] = (await sessions[0].call("mail_move", **moving))["confirm_token"]
        answers = await asyncio.gather(*(cold.answer("mail_move", moving, d) for d in sessions))

        assert answers.count("done") == len(cold.world.mail.client.messages("Trash")) == 1
        assert [d.log for d in sessions] == [""] * 4


async def test_cancelled_reads_leave_nothing_held(cold):
    """More of them than there are connections, each at a later request than the last."""
    async with connect(cold.env) as d:
        for provider in READS:
            proxy = cold.proxies[provider]
            for spared in range(10):
                reading = asyncio.create_task(cold.read(provider, d))
                proxy.watch = _cancelling(reading, spared)
                await asyncio.wait([reading])
                assert reading.cancelled() or reading.result()
                assert spared or reading.cancelled()
            proxy.watch = None
        await crowd(cold, [d])


def _cancelling(task, spared):
    seen = []

    async def watch(request):
        if len(seen) == spared:
            task.cancel()
        seen.append(request)
        return request

    return watch
