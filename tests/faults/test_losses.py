"""What Davenport keeps is deleted, damaged, out of room or out of date."""

import asyncio
import re
import shutil

import pytest
from typer.testing import CliRunner

from davenport.cli import app
from davenport.registry.tool import Kind
from tests.faults.disk import corrupt_mirrors, delete_mirrors, full_disk
from tests.faults.proxy import FaultProxy, Http
from tests.faults.stage import READS
from tests.product.world import TOOLS, card, event
from tests.support.client import connect

pytestmark = pytest.mark.anyio

MIRRORED = ("contacts", "calendar", "mail")
NEW = {"formatted_name": "Cedar", "address_book": "Contacts"}


async def everything(stage, d=None):
    return [await stage.read(provider, d) for provider in READS]


async def assert_healthy(d):
    services = (await d.call("status"))["services"]
    assert [each.get("error") for each in services] == [None] * 4


def empty_mirrors(home):
    for path in (home / "cache" / "mirror").glob("*.db"):
        path.write_bytes(b"")


@pytest.mark.parametrize("harm", [delete_mirrors, corrupt_mirrors, empty_mirrors])
async def test_a_mirror_is_rebuilt_whenever_it_is_lost(harm, cold):
    async with connect(cold.env) as d:
        expected = await everything(cold, d)
    harm(cold.home)
    async with connect(cold.env) as d:
        await assert_healthy(d)
        assert await everything(cold, d) == expected
        harm(cold.home)
        assert await everything(cold, d) == expected
        harm(cold.home)
        await assert_healthy(d)

        for provider, listed in zip(MIRRORED, expected, strict=False):
            for spared in range(3):
                proxy = cold.proxies[provider]
                proxy.watch = _after(spared, lambda: harm(cold.home))
                answers = await asyncio.gather(*(cold.read(provider, d) for _ in range(3)))
                assert answers == [listed] * 3
                proxy.watch = None


def _after(spared, happen):
    seen = []

    async def watch(request):
        if len(seen) == spared:
            happen()
        seen.append(request)
        return request

    return watch


async def test_every_read_answers_straight_after_its_mirror_is_deleted(stage, subtests):
    for tool in (tool for tool in TOOLS if tool.kind is Kind.READ):
        with subtests.test(tool.name):
            delete_mirrors(stage.home)
            result = await stage.d.call(tool.name, **stage.world.arguments(tool))
            assert result.get("complete", True), result


async def test_a_full_disk_is_named_by_every_tool_and_forgotten_once_there_is_room(stage, subtests):
    expected = await everything(stage)
    shutil.rmtree(stage.home / "cache")
    shutil.rmtree(stage.home / "state" / "locks")
    async with connect(stage.env | {"DAVENPORT_CONFIRM": "token"}) as d:
        for tool in TOOLS:
            with subtests.test(tool.name):
                with full_disk():
                    result = await d.raw(tool.name, **stage.world.arguments(tool))
                text = result.content[0].text
                assert not result.is_error or re.match("unreachable: .*free space", text), text
        assert await everything(stage, d) == expected


async def test_a_first_start_on_a_full_disk_says_so_and_spoils_nothing(cold):
    async with connect(cold.env) as d:
        with full_disk():
            errors = [
                await d.error(READS[provider][0], **READS[provider][1]) for provider in MIRRORED
            ]
        assert all("free space" in error.text for error in errors), errors
        assert await cold.answer("contacts_create", NEW, d) == "done"


@pytest.mark.parametrize("blocked", ["cache", "state"])
async def test_a_folder_that_cannot_be_made_is_named_as_the_disks_fault(blocked, cold):
    """A disk with no room left for a name fails in the same places."""
    async with connect(cold.env) as d:
        await cold.read("contacts", d)
    shutil.rmtree(cold.home / blocked)
    (cold.home / blocked).touch()
    async with connect(cold.env) as d:
        for tool, arguments in [("contacts_create", NEW), READS["mail"]]:
            assert "free space" in (await d.error(tool, **arguments)).text
        (cold.home / blocked).unlink()
        assert await cold.answer("contacts_create", NEW, d) == "done"


@pytest.mark.parametrize("server", ["radicale", "cyrus_dav", "xandikos"])
async def test_an_expired_sync_token_costs_no_change(server, new_account):
    account = new_account(server)
    client, expired = account.client, []

    async def expire(request):
        """The server gets a token that it does not know."""
        changed, count = re.subn(rb"(?<=sync-token>)\w", b"x", request)
        expired.extend([request] * count)
        return changed

    async def names(d):
        contacts = (await d.plain("contacts_list"))["contacts"]
        events = (await d.plain("calendar_search", query="filler"))["events"]
        return {each["formatted_name"] for each in contacts} | {each["summary"] for each in events}

    doomed = client.add_card(card("Alder")), client.add_event(event("Alder filler"))
    async with FaultProxy(account.port, Http()) as proxy, connect(account.env_at(proxy.port)) as d:
        assert await names(d) == {"Alder", "Alder filler"}
        for url in doomed:
            client.remove(url)
        client.add_card(card("Birch"))
        client.add_event(event("Birch filler"))
        proxy.watch = expire
        assert await names(d) == {"Birch", "Birch filler"}
        assert expired


@pytest.mark.parametrize("lost", [["key"], ["key", "key.json"]], ids=" and ".join)
async def test_a_lost_key_stops_every_write_until_it_is_restored_or_forgotten(lost, cold):
    async with connect(cold.env) as d:
        await d.call("contacts_create", **NEW)
    kept = {cold.home / name: (cold.home / name).read_bytes() for name in lost}
    before = cold.contents("contacts")

    for path in kept:
        path.unlink()
    async with connect(cold.env) as d:
        for tool, arguments in [("contacts_create", NEW), ("history", {}), READS["mail"]]:
            error = await d.error(tool, **arguments)
            assert (error.code, "forget --all" in error.text) == ("not_configured", True)
        assert cold.contents("contacts") == before
        for path, content in kept.items():
            path.write_bytes(content)
        assert len((await d.call("history"))["changes"]) == 1

    for path in kept:
        path.unlink()
    forgetting = await asyncio.to_thread(CliRunner().invoke, app, ["forget", "--all", "--yes"])
    assert forgetting.exit_code == 0, forgetting.output
    async with connect(cold.env) as d:
        await d.call("contacts_create", **NEW)
        assert len((await d.call("history"))["changes"]) == 1


async def test_the_key_is_not_replaced_when_only_its_note_is_lost(cold):
    async with connect(cold.env) as d:
        await d.call("contacts_create", **NEW)
    (cold.home / "key.json").unlink()
    async with connect(cold.env) as d:
        assert len((await d.call("history"))["changes"]) == 1


async def test_a_damaged_state_database_is_named_and_stops_only_writes(cold):
    async with connect(cold.env) as d:
        await d.call("contacts_create", **NEW)
    (cold.home / "state" / "state.db").write_bytes(b"\xa5" * 8192)
    before = cold.contents("contacts")
    async with connect(cold.env) as d:
        assert "damaged" in (await d.error("contacts_create", **NEW)).text
        assert await everything(cold, d)
    assert cold.contents("contacts") == before
