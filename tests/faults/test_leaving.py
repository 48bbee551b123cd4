"""A client that goes away leaves no process behind."""

import asyncio
import json
import os
import signal
from contextlib import asynccontextmanager, suppress

import pytest

from tests.support.client import command, connect

pytestmark = pytest.mark.anyio

# Well past the server's own limit, and short of what its time-outs would add up to.
PATIENCE_SECONDS = 19
WAYS = ["stdin", "both pipes", signal.SIGTERM, signal.SIGINT, signal.SIGHUP]


class Served:
    """`davenport serve`, with a client that can leave in any way."""

    def __init__(self, process):
        self.process = process

    def send(self, method, id=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params} | (
            {"id": id} if id else {}
        )
        self.process.stdin.write(json.dumps(message).encode() + b"\n")

    def call(self, tool, **arguments):
        self.send("tools/call", id=tool, name=tool, arguments=arguments)

    async def hear(self):
        return json.loads(await self.process.stdout.readline())["result"]

    def leave(self, way):
        if isinstance(way, signal.Signals):
            self.process.send_signal(way)
            return
        if way == "both pipes":
            self.process._transport.get_pipe_transport(1).close()
        self.process.stdin.close()

    async def ends_cleanly(self):
        # Children inherit stderr or not, but they are all in its process group.
        log = await asyncio.wait_for(self.process.stderr.read(), PATIENCE_SECONDS)
        assert (await self.process.wait(), b"Traceback" in log) == (0, False), log.decode()
        with pytest.raises(ProcessLookupError):
            os.killpg(self.process.pid, 0)


@asynccontextmanager
async def served(env):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], asyncio.subprocess.PIPE)
    process = await asyncio.create_subprocess_exec(
        command(), "serve", env=os.environ | env, start_new_session=True, **pipes
    )
    try:
        server = Served(process)
        client = {"name": "test", "version": "1"}
        server.send(
            "initialize", 1, protocolVersion="2025-06-18", capabilities={}, clientInfo=client
        )
        await server.hear()
        server.send("notifications/initialized")
        yield server
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()


def hold_up(proxy, words):
    """The first event is set by a request with these words, which then waits for the second."""
    reached, go_on = asyncio.Event(), asyncio.Event()

    async def watch(request):
        if words in request:
            reached.set()
            await go_on.wait()
        return request

    proxy.watch = watch
    return reached, go_on


@pytest.mark.parametrize("way", WAYS, ids=lambda way: getattr(way, "name", way))
async def test_the_server_ends_in_the_middle_of_a_call_and_a_fill(way, cold):
    filling, _ = hold_up(cold.proxies["mail"], b"UID FETCH")
    reading, _ = hold_up(cold.proxies["contacts"], b"REPORT ")
    async with served(cold.env) as server:
        server.call("mail_list_folders")
        server.call("contacts_list")
        await asyncio.gather(filling.wait(), reading.wait())
        server.leave(way)
        await server.ends_cleanly()

    for proxy in cold.proxies.values():
        proxy.watch = None
    async with connect(cold.env) as d:
        assert len((await cold.read("mail", d))["messages"]) == 4
        assert len((await cold.read("contacts", d))["contacts"]) == 2


@pytest.mark.parametrize(
    ("way", "answers", "status"),
    [("stdin", True, "done"), (signal.SIGTERM, True, "done"), ("stdin", False, "outcome_unknown")],
)
async def test_a_write_under_way_is_awaited_but_not_for_long(way, answers, status, cold):
    writing, go_on = hold_up(cold.proxies["contacts"], b"PUT ")
    async with served(cold.env) as server:
        server.call("contacts_create", formatted_name="Cedar", address_book="Contacts")
        await writing.wait()
        server.leave(way)
        if answers:
            go_on.set()
        await server.ends_cleanly()

    async with connect(cold.env) as d:
        assert [each["status"] for each in (await d.call("history"))["changes"]] == [status]
    assert sum(b"Cedar" in card for card in cold.world.dav.client.cards().values()) == answers
