import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import MCPError

from davenport import calls
from davenport.untrusted import unfence
from tests.core.plugins import toy
from tests.support.client import connect

pytestmark = pytest.mark.anyio

PROBE = {"PROBE_URL": "http://127.0.0.1:9/"}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_toy_provider_gets_schemas_and_fencing_without_asking(install, mode):
    install("toy")
    assert len(Path(toy.__file__).read_text().splitlines()) < 40
    async with connect(stdio=True, mode=mode) as d:
        tool = (await d.tools())["toy_search"]
        result = await d.raw("toy_search", limit=2)
    assert set(tool.input_schema["properties"]) == {"word", "limit", "cursor"}
    assert tool.output_schema["properties"]["fortunes"]["type"] == "array"
    structured = result.structured_content
    assert list(structured)[:3] == ["untrusted", "source", "notice"]
    assert any("instruction-override" in warning for warning in structured["warnings"])
    text = structured["fortunes"][1]["text"]
    assert text != unfence(text)
    assert not re.search(r"[\u200b\u202e]|!\[cat\]\(", text)
    assert result.content[0].text != unfence(result.content[0].text)
    assert json.loads(unfence(result.content[0].text))["count"] == 2


async def test_a_toy_provider_gets_filtering_without_asking(install):
    install("toy")
    async with connect({"TOY_DENY_TOOLS": "toy_*"}) as d:
        assert "toy_search" not in await d.tools()
        with pytest.raises(MCPError, match="Unknown tool"):
            await d.call("toy_search")


async def test_a_provider_that_fails_to_load_is_named_and_the_others_serve(install):
    install("toy", "broken")
    async with connect() as d:
        assert (await d.call("toy_search", word="number 399"))["count"] == 1
        assert "broken: RuntimeError" in (await d.call("status"))["failed_to_load"][0]


async def test_pages_cover_everything_once_even_when_shown_items_go(install):
    install("toy")
    numbers, cursor = [], ""
    async with connect() as d:
        while cursor is not None:
            page = await d.call("toy_search", word="Fortune", limit=150, cursor=cursor)
            numbers += [fortune["number"] for fortune in page["fortunes"]]
            cursor = page.get("next_cursor")
            if len(numbers) == 150:
                gone, toy.FORTUNES[5] = toy.FORTUNES[5], "gone"
    toy.FORTUNES[5] = gone
    assert numbers == list(range(2, 402))


async def test_a_cursor_fits_only_its_own_query(install):
    install("toy")
    async with connect() as d:
        cursor = (await d.call("toy_search", limit=1))["next_cursor"]
        for arguments in ({"cursor": cursor, "word": "fine"}, {"cursor": cursor + "A"}):
            assert (await d.error("toy_search", **arguments)).code == "invalid_input"


async def test_arguments_are_read_as_models_send_them(install):
    install("probe")
    async with connect(PROBE) as d:
        sent = {"from": "", "when": "2027-03-01", "kind": "Task", "note": None}
        seen = await d.call("probe_echo", **sent, emails='[{"value": "a@b.test", "type": ""}]')
    assert seen["values"] == ["nobody", "2027-03-01", "a@b.test", "task", "None", "note"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"form": "x"}, "no argument form"),
        ({"from": "x" * 11}, "at most 10"),
        ({"when": "01/02/2027"}, "ISO 8601"),
        ({"emails": [{"value": "x", "kind": "y"}]}, "emails.0.kind"),
        ({"note": "x", "clear": ["note"]}, "both given and cleared"),
        ({"clear": ["kind"]}, "'note'"),
        ({"account": "default"}, "no argument account"),
    ],
)
async def test_a_wrong_argument_is_named(install, arguments, cause):
    install("probe")
    async with connect(PROBE) as d:
        error = await d.error("probe_echo", **arguments)
    assert (error.code, cause in error.text) == ("invalid_input", True)


async def test_fenced_text_is_never_accepted_back(install):
    install("toy")
    async with connect() as d:
        fenced = (await d.call("toy_search", word="Look"))["fortunes"][0]["text"]
        assert (await d.error("toy_search", word=fenced)).code == "invalid_input"


async def test_a_call_ends_at_the_deadline(install, monkeypatch):
    install("probe")
    monkeypatch.setattr(calls, "DEADLINE_SECONDS", 0.05)
    async with connect(PROBE) as d:
        assert (await d.error("probe_fail", hang=True)).code == "unreachable"


async def test_a_providers_crash_leaks_to_neither_the_model_nor_the_log(install):
    install("probe")
    async with connect(PROBE | {"DEBUG": "1"}, stdio=True) as d:
        error = await d.error("probe_fail")
        assert "KeyError" in d.log
        assert "private" not in error.text + d.log


async def test_with_no_account_every_tool_is_listed_and_explains_the_setup():
    async with connect() as d:
        assert {"mail_find", "contacts_list", "passwords_list"} <= set(await d.tools())
        error = await d.error("mail_find")
    assert error.code == "not_configured"
    assert "davenport setup" in error.text
    assert "IMAP_HOST" in error.text


async def test_alone_tools_are_listed_and_described_under_their_other_names(install):
    install("probe")
    async with connect(PROBE, alone="probe") as d:
        assert (await d.tools())["echo"].description.endswith("Then try fetch.")


def properties_in(schema):
    for part in (*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])):
        yield part
        yield from properties_in(part)


@pytest.mark.parametrize("alone", [None, "contacts", "calendar", "mail", "passwords"])
async def test_every_definition_suits_the_strictest_client(alone):
    async with connect(alone=alone) as d:
        assert len(d.client.instructions.encode()) < 2000
        tools = await d.tools()
    for name, tool in tools.items():
        assert re.fullmatch(r"[a-z0-9_]{1,30}", name)
        assert 0 < len(tool.description) < 2000
        assert tool.input_schema["type"] == tool.output_schema["type"] == "object"
        assert len(tool.annotations.model_dump(exclude_none=True)) == 4
        for part in properties_in(tool.input_schema):
            assert isinstance(part.get("type"), str), name
            assert not part.keys() & {"$ref", "anyOf", "oneOf", "allOf", "const"}, name
            assert part["type"] != "array" or part["items"], name


def test_listing_the_tools_loads_no_heavy_library():
    script = (
        "import asyncio, sys, mcp.server\n"
        "before = set(sys.modules)\n"
        "from davenport.server import definition, open_context\n"
        "async def main():\n"
        "    async with open_context() as context:\n"
        "        [definition(context.catalog, listed) for listed in context.catalog]\n"
        "asyncio.run(main())\n"
        "print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    heavy = "aioimaplib httpx icalendar keyring lxml nacl numpy phonenumbers selectolax sqlalchemy"
    assert not set(loaded) & {*heavy.split(), "sqlcipher3", "typer", "vobject"}


async def test_a_page_ends_at_its_size_in_bytes_unless_a_limit_is_chosen(install, monkeypatch):
    install("toy")
    monkeypatch.setattr("davenport.registry.results.PAGE_BYTES", 500)
    async with connect() as d:
        cut, chosen = await d.call("toy_search"), await d.call("toy_search", limit=40)
    assert (cut["count"] < 15, "next_cursor" in cut, chosen["count"]) == (True, True, 40)
