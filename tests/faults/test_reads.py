"""Reads, when the servers are down or the connections have fallen silent."""

import asyncio
from dataclasses import replace

import pytest

from davenport.net import http
from davenport.registry.tool import Kind
from davenport_mail.imap import protocol
from tests.faults.stage import READS
from tests.product.world import TOOLS

pytestmark = pytest.mark.anyio

NEED_NO_SERVER = {"history", "mail_list_rules"}


async def test_no_read_passes_for_fresh_while_the_servers_are_down(stage, subtests):
    for tool in (t for t in TOOLS if t.kind is Kind.READ and t.name not in NEED_NO_SERVER):
        with subtests.test(tool.name):
            arguments = stage.world.arguments(tool)
            for proxy in stage.proxies.values():
                proxy.down = True
            result = await stage.d.raw(tool.name, **arguments)
            for proxy in stage.proxies.values():
                proxy.down = False

            if result.is_error:
                assert result.content[0].text.startswith("unreachable")
            elif tool.name == "status":
                assert not any(each["reachable"] for each in result.structured_content["services"])
            else:
                assert result.structured_content.get("complete") is False
            assert (await stage.d.call(tool.name, **arguments)).get("complete", True)


async def test_one_time_out_is_enough_to_give_up_every_idle_connection(
    stage, monkeypatch, subtests
):
    send = http._send
    for provider, (tool, arguments) in READS.items():
        with subtests.test(provider):
            expected = await stage.read(provider)
            await _open_several(stage, provider)
            stage.proxies[provider].change_network()
            with monkeypatch.context() as patch:
                patch.setattr(protocol, "SILENCE_SECONDS", 0.1)
                patch.setattr(http, "_send", lambda c, asked: send(c, replace(asked, seconds=0.1)))
                await stage.d.raw(tool, **arguments)

            assert await stage.read(provider) == expected


async def _open_several(stage, provider):
    """Reads by id share no request, so three that wait for each other need three connections."""
    ids = stage.world.ids
    tool, arguments = {
        "contacts": ("contacts_get", {"id": ids["contact"][0]}),
        "calendar": ("calendar_get", {"id": ids["event"][0]}),
        "mail": ("mail_read", {"ids": ids["message"]}),
        "passwords": ("passwords_get_folder", {"id": ids["vault folder"][0]}),
    }[provider]
    connections, three = set(), asyncio.Event()

    async def gather(request):
        connections.add(asyncio.current_task())
        if len(connections) == 3:
            three.set()
        await three.wait()
        return request

    stage.proxies[provider].watch = gather
    await asyncio.gather(*(stage.d.call(tool, **arguments) for _ in range(3)))
    stage.proxies[provider].watch = None
