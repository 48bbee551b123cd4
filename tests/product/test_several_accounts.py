import pytest
import tomlkit

from davenport.registry.tool import Kind
from tests.product.world import TOOLS, WEEK
from tests.support.client import Dialog, connect

pytestmark = pytest.mark.anyio

PREFIXES = {"IMAP": "mail", "CALDAV": "calendar", "CARDDAV": "contacts", "NEXTCLOUD": "passwords"}
SETTINGS = {"DAVENPORT_TIMEZONE": "Europe/Berlin"}


def table_of(world):
    table = {"email": [world.dav.address], "passwords": {"allow_insecure_http": True}}
    for variable, value in world.env.items():
        prefix, _, name = variable.partition("_")
        if prefix in PREFIXES:
            table.setdefault(PREFIXES[prefix], {})[name.lower()] = value
    return table


@pytest.fixture
async def worlds(new_world, home):
    worlds = {name: new_world(mark=name.title(), account=name) for name in ("home", "work")}
    accounts = {name: table_of(world.furnish()) for name, world in worlds.items()}
    (home / "config.toml").write_text(tomlkit.dumps({"accounts": accounts}))
    async with connect(SETTINGS) as d:
        return {name: await world.learn_ids(d) for name, world in worlds.items()}


async def test_reads_span_the_accounts_unless_one_is_named(worlds):
    listings = {
        "contacts_list": {},
        "contacts_list_groups": {},
        "calendar_list_calendars": {},
        "calendar_list_events": WEEK,
        "calendar_list_tasks": {},
        "calendar_search": {},
        "mail_list_folders": {},
        "mail_find": {},
        "mail_recall": {"query": "message"},
        "mail_list_rules": {},
        "passwords_list": {},
        "passwords_list_folders": {},
        "history": {},
    }
    async with connect(SETTINGS) as d:
        for tool, arguments in listings.items():
            both = str(await d.call(tool, **arguments))
            work = str(await d.call(tool, **arguments, account="work"))
            seen = [name in text for text in (both, work) for name in ("HomeAlder", "WorkAlder")]
            assert seen == [True, True, False, True], tool


async def test_every_read_finds_the_second_accounts_items_by_id_alone(worlds):
    async with connect(SETTINGS, dialog=Dialog()) as d:
        for tool in TOOLS:
            if tool.kind is not Kind.WRITE:
                named = {"account": "work"} if tool.name == "contacts_list_changes" else {}
                result = await d.call(tool.name, **worlds["work"].arguments(tool), **named)
                assert result.get("complete", True), (tool.name, result)


@pytest.mark.parametrize("tool", [t for t in TOOLS if t.kind is Kind.WRITE], ids=lambda t: t.name)
async def test_a_write_reaches_its_own_account_and_never_guesses_one(worlds, tool):
    arguments, untouched = worlds["work"].arguments(tool), worlds["home"].state()
    async with connect(SETTINGS, dialog=Dialog()) as d:
        result = await d.raw(tool.name, **arguments)
        if result.is_error:
            # It names nothing that exists, or only by a name that both accounts have.
            assert "id" not in arguments or "destination" in arguments, result.content[0].text
            assert result.content[0].text.startswith("invalid_input")
            result = await d.raw(tool.name, **arguments, account="work")
    assert result.structured_content["status"] == "done"
    assert worlds["home"].state() == untouched
