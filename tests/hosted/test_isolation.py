"""Nothing of one person's is of any use to another, nor to a client without the scope."""

import asyncio
import json
import re
from datetime import date, timedelta

import pytest
from mcp import MCPError

from davenport.plugins import load_plugins
from davenport_hosted import endpoint
from tests.hosted.samples import card, connect_vault, saved_link
from tests.hosted.visitors import LIST_TOOLS, assistant, local, text_of
from tests.mail.messages import message
from tests.servers.base import PASSWORD

pytestmark = pytest.mark.anyio

SECRET = "zebrawood"
"""In everything of Ada's."""
PROVIDERS = ("mail", "calendar", "contacts", "passwords")
EVERYTHING = [f"{name}:{access}" for name in PROVIDERS for access in ("read", "write")]
TOMORROW = date.today() + timedelta(days=1)  # noqa: DTZ011

HANDED_OUT = {"id", "change_id", "next_cursor", "marker", "sync_token", "confirm_token"}
REFERENCES = {
    *("id", "ids", "change_id", "file", "attachments", "reply_to", "forward", "parent"),
    *("cursor", "marker", "sync_token", "confirm_token"),
    *("folder", "destination", "calendar", "calendars", "address_book", "address_books"),
    *("members", "add_members"),
}
PLAUSIBLE = {
    "start": f"{TOMORROW}T09:00",
    "end": f"{TOMORROW}T17:00",
    "duration_minutes": 30,
    "answer": "accepted",
    "destination": "archive",
}
EDITS = {"flagged": True, "note": "x", "label": "x", "summary": "x", "body": "x", "name": "x"}


def handles_in(value, name=""):
    if isinstance(value, dict):
        return [found for key, item in value.items() for found in handles_in(item, key)]
    if isinstance(value, list):
        return [found for item in value for found in handles_in(item, name)]
    return [(name, value)] if name in HANDED_OUT else []


async def furnish(ai, ada, entries):
    """Give Ada some of everything, and return her tools' answers by provider."""
    for number in range(2):
        ada.mail.client.add(message(SECRET, attachments=[(f"{SECRET}.txt", SECRET.encode())]))
        ada.dav.client.add_card(card(f"{SECRET}{number}"))
        entries.add_password(f"{SECRET}{number}", SECRET, folder=entries.add_folder(SECRET))
    found, contacts = await ai.call("mail_find", limit=1), await ai.call("contacts_list", limit=1)
    read = await ai.call("mail_read", ids=[found["messages"][0]["id"]])
    contact = contacts["contacts"][0]["id"]
    await ai.confirm("mail_add_rule", subject_words=[SECRET], flag=True)
    return {
        "core": [await ai.call("changes_since")],
        "mail": [
            *(found, read, await ai.call("mail_list_rules")),
            await ai.call("mail_draft", body=SECRET),
            await ai.call("mail_stage_attachment", name="a.txt", content=SECRET),
        ],
        "contacts": [
            *(contacts, await ai.call("contacts_list_books")),
            await ai.call("contacts_list_changes", limit=1),
            await ai.call("contacts_create_group", name=SECRET, members=[contact]),
            await ai.call("contacts_delete", id=contact),
        ],
        "calendar": [
            await ai.call("calendar_list_calendars"),
            await ai.call("calendar_create_event", summary=SECRET, start=PLAUSIBLE["start"]),
            await ai.call("calendar_save_task", summary=SECRET),
        ],
        "passwords": [
            await ai.call("passwords_list", limit=1),
            await ai.call("passwords_list_folders", limit=1),
            await ai.call("passwords_create", label=SECRET, generate=True),
        ],
    }


def attempts(tool, answers):
    """Each argument that takes a reference, with each of Ada's references of that sort."""
    provider, schema = tool.name.partition("_")[0], tool.input_schema
    own = provider in answers and tool.name != "calendar_import"
    handles = set(handles_in(answers[provider] if own else answers))
    properties = schema["properties"]
    base = {name: value for name, value in EDITS.items() if name in properties}
    base |= {name: PLAUSIBLE.get(name, "x") for name in schema.get("required", ())}
    for name in sorted(REFERENCES & properties.keys()):
        sort = name if name in HANDED_OUT else {"cursor": "next_cursor"}.get(name, "id")
        for kind, handle in sorted(handles):
            if kind == sort:
                yield base | {name: [handle] if properties[name]["type"] == "array" else handle}


def holdings(member, entries):
    mail, dav = member.mail.client, member.dav.client
    folders = {name: mail.messages(name) for name in mail.folders()}
    return folders, dav.cards(), dav.events(), {id: entries.read(id) for id in entries.ids()}


async def test_no_tool_gives_anything_for_another_persons_references(
    monkeypatch, start, browser_at, settings, vault, ada, ben
):
    monkeypatch.setattr(endpoint, "BURST", 10_000)
    hosted = await start(settings | vault.settings | {"DAVENPORT_CONFIRM": "token"})
    hers, his = await browser_at(hosted, ada.address), await browser_at(hosted, ben.address)
    entries = vault.add_user("ada")
    await connect_vault(hers, entries)
    await connect_vault(his, vault.add_user("ben"))
    async with (
        assistant(hosted.url, await hers.grant(scope=EVERYTHING)) as her_ai,
        assistant(hosted.url, await his.grant(scope=EVERYTHING)) as his_ai,
    ):
        answers = await furnish(her_ai, ada, entries)
        before, history = holdings(ada, entries), await her_ai.call("history")
        tools = await his_ai.tools()
        declared = {t.name for p in load_plugins().providers for t in p.tools if not t.local_only}
        assert declared <= tools.keys()

        accepted, tried = set(), 0
        for tool in tools.values():
            if not tool.input_schema.get("required") and tool.annotations.read_only_hint:
                assert SECRET not in (await his_ai.raw(tool.name)).content[0].text, tool.name
            for arguments in attempts(tool, answers):
                result = await his_ai.raw(tool.name, **arguments)
                tried += 1
                assert SECRET not in result.content[0].text, (tool.name, arguments)
                assert not result.content[0].text.startswith("internal_error")
                if not result.is_error:
                    accepted.add((tool.name, *(REFERENCES & arguments.keys())))
        assert tried > 150
        # A foreign sync token starts Ben's own feed afresh, and where nothing needs confirming a
        # token is not looked at.
        assert {name for _, name in accepted} <= {"sync_token", "confirm_token"}, accepted
        for name in ("search", "person", "mail_recall", "contacts_search", "passwords_search"):
            result = await his_ai.raw(name, query=SECRET[:5])
            assert SECRET not in result.content[0].text

        assert holdings(ada, entries) == before
        assert (await her_ai.plain("history"))["total"] == history["total"]


async def test_a_confirmation_is_only_its_own_persons(start, browser_at, settings, ada, ben):
    hosted = await start(settings)
    hers, his = await browser_at(hosted, ada.address), await browser_at(hosted, ben.address)
    rule = {"subject_words": ["same"], "flag": True}
    async with (
        assistant(hosted.url, await hers.grant()) as her_ai,
        assistant(hosted.url, await his.grant()) as his_ai,
    ):
        token = (await her_ai.call("mail_add_rule", **rule))["confirm_token"]
        assert (await his_ai.error("mail_add_rule", **rule, confirm_token=token)).code == "conflict"
        assert (await her_ai.call("mail_add_rule", **rule, confirm_token=token))["status"] == "done"

        event = {"summary": SECRET, "start": PLAUSIBLE["start"], "attendees": ["kim@example.org"]}
        assert (await her_ai.call("calendar_create_event", **event))[
            "status"
        ] == "awaiting_approval"
        page = await hers.open("/approvals")
        assert SECRET in text_of(page)
        assert "Nothing is waiting" in text_of(await his.open("/approvals"))
        forged = await his.submit(page, verdict="yes", csrf=await his.signature())
        assert "That question was closed" in text_of(forged)
        assert SECRET in text_of(await hers.open("/approvals"))
    assert SECRET not in text_of(await his.open("/account"))


async def test_links_grants_and_sessions_are_only_their_own_persons(
    start, browser_at, settings, ada, ben
):
    ada.mail.client.add(message(attachments=[("a.txt", SECRET.encode())]))
    hosted = await start(settings)
    hers, his = await browser_at(hosted, ada.address), await browser_at(hosted, ben.address)
    her_grant, his_grant, nobody = await hers.grant(), await his.grant(), await browser_at(hosted)
    async with assistant(hosted.url, her_grant) as ai:
        download = local(await saved_link(ai))
        upload = local((await ai.call("mail_stage_attachment", name="b.txt"))["upload_link"])
    for who, headers, status in [
        (his, {}, 404),
        (nobody, his_grant.headers, 404),
        (nobody, {}, 401),
    ]:
        assert not (await who.get(download, headers=headers)).is_success
        assert (await who.put(upload, content=b"x", headers=headers)).status_code == status
    assert (await hers.get(download)).text == SECRET
    assert (await nobody.put(upload, content=b"x", headers=her_grant.headers)).status_code == 201

    [her_client] = await hers.clients()
    await his.submit(await his.open("/account"), "#clients form", grant=her_client)
    assert await nobody.admits(her_grant.access_token)
    spliced = her_grant.access_token[:33] + his_grant.access_token[33:]
    assert not await nobody.admits(spliced)

    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "old", "version": "1"}
    accept = {"Accept": "application/json, text/event-stream"}
    opened = await nobody.post(
        "/mcp",
        json=LIST_TOOLS | {"method": "initialize", "params": hello},
        headers=her_grant.headers | accept,
    )
    session = {"Mcp-Session-Id": opened.headers["mcp-session-id"]}
    taken = await nobody.post("/mcp", json=LIST_TOOLS, headers=his_grant.headers | accept | session)
    assert taken.status_code == 404


async def test_a_scope_also_bounds_the_tools_that_span_providers(start, browser_at, settings, ada):
    ada.mail.client.add(message(SECRET))
    hosted = await start(settings)
    browser = await browser_at(hosted, ada.address)
    async with assistant(hosted.url, await browser.grant()) as ai:
        event = await ai.call("calendar_create_event", summary=SECRET, start=PLAUSIBLE["start"])
        contact = await ai.call("contacts_create", formatted_name="Mirela")
        assert SECRET in json.dumps(await ai.call("search", query=SECRET))

    async with assistant(hosted.url, await browser.grant(scope=["contacts:read"])) as ai:
        tools = await ai.tools()
        assert all(tool.annotations.read_only_hint for tool in tools.values())
        assert not [name for name in tools if name.startswith(("mail_", "calendar_"))]
        with pytest.raises(MCPError, match="Unknown tool"):
            await ai.raw("contacts_delete", id=contact["id"])
        answers = await asyncio.gather(
            ai.call("search", query=SECRET[:5]),
            ai.call("briefing", date=str(TOMORROW)),
            ai.call("history"),
            ai.call("status"),
        )
        assert not re.search(f"{SECRET}|calendar", json.dumps(answers))

    grant = await browser.grant(scope=["mail:read", "mail:write", "contacts:read"])
    async with assistant(hosted.url, grant) as ai:
        assert (await ai.error("undo", change_id=event["change_id"])).code == "not_found"
        assert (await ai.error("undo", change_id=contact["change_id"])).code == "forbidden"


async def test_the_address_and_password_lie_nowhere_in_the_clear(
    start, browser_at, settings, ada, home
):
    ada.mail.client.add(message(SECRET, attachments=[("a.txt", SECRET.encode())]))
    hosted = await start(settings)
    browser = await browser_at(hosted, ada.address)
    grant = await browser.grant()
    async with assistant(hosted.url, grant) as ai:
        link = await saved_link(ai)
    name, files = ada.address.partition("@")[0], [f for f in home.rglob("*") if f.is_file()]
    metrics = (await browser.get("/metrics")).text
    exposed = " ".join([*map(str, files), link, repr(grant), repr(browser.cookies), metrics])
    assert name not in exposed
    assert link.rpartition("/")[2] not in metrics
    for content in [hosted.stored()[0].encode(), *(f.read_bytes() for f in files if f.exists())]:
        assert not [word for word in (name, PASSWORD, SECRET) if word.encode() in content]
