import asyncio
from datetime import UTC, datetime

import pytest

from davenport.errors import ConfigError
from davenport_hosted import endpoint, residents
from davenport_hosted.deployment import open_deployment
from davenport_hosted.upkeep import run_rules
from tests.hosted.deployments import KEY, operator_settings, serve
from tests.hosted.samples import card, eventually, saved_link
from tests.hosted.visitors import LIST_TOOLS, assistant, text_of
from tests.mail.messages import message

pytestmark = pytest.mark.anyio

NEW_KEY = "another key, for after the rotation"


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"IMAP_HOST": ""}, "No server that takes a password"),
        ({"IMAP_HOST": "", "DAVENPORT_PRESET": "microsoft"}, "No server that takes a password"),
        ({"DAVENPORT_PRESET": "fastmial"}, "fastmail"),
        ({"IMAP_TLS": "none"}, "IMAP_TLS"),
        ({"DAVENPORT_PUBLIC_URL": ""}, "Set DAVENPORT_PUBLIC_URL"),
        ({"DAVENPORT_PUBLIC_URL": "http://mcp.example"}, "https://"),
        ({"DAVENPORT_PUBLIC_URL": "https://mcp.example/tools"}, "no path"),
        ({"DAVENPORT_ALLOWED_USERS": "*"}, "neither an address nor @domain"),
        ({"DAVENPORT_ALLOWED_USERS_FILE": "missing.txt"}, "DAVENPORT_ALLOWED_USERS_FILE"),
        ({"DAVENPORT_DATABASE_URL": "postgresql:///x"}, "the same DAVENPORT_KEY"),
        ({"DAVENPORT_IDLE_SECONDS": "soon"}, "DAVENPORT_IDLE_SECONDS"),
    ],
)
async def test_a_wrong_setting_stops_start_up_with_its_cause(monkeypatch, env, cause):
    usual = {"IMAP_HOST": "imap.example", "DAVENPORT_PUBLIC_URL": "https://mcp.example"}
    for name, value in (usual | env).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(ConfigError, match=cause):
        async with open_deployment("0.0.0.0", 8000):
            pass


async def test_a_preset_names_the_servers_unless_a_setting_does(start, browser_at):
    hosted = await start({"DAVENPORT_PRESET": "Fastmail", "CALDAV_URL": "dav.example"})
    page = text_of(await (await browser_at(hosted)).get("/sign-in"))
    assert "imap.fastmail.com:993, dav.example, carddav.fastmail.com" in page


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
async def test_rotating_the_key_keeps_grants_history_and_undo(
    request, database, browser_at, radicale
):
    radicale.client.add_card(card("Mirela"))
    env = operator_settings(radicale) | {"DAVENPORT_ALLOWED_USERS": radicale.user}
    env["DAVENPORT_PUBLIC_URL"] = "http://127.0.0.1"
    if database == "postgres":
        env["DAVENPORT_DATABASE_URL"] = request.getfixturevalue("postgres").database()
    async with serve(env) as hosted:
        grant = await (await browser_at(hosted, radicale.user)).grant()
        async with assistant(hosted.url, grant) as ai:
            id = (await ai.call("contacts_list"))["contacts"][0]["id"]
            deleted = await ai.confirm("contacts_delete", id=id)

    async def refuses(**keys):
        with pytest.raises(ConfigError, match="does not open with this key"):
            async with serve(env | keys):
                pass

    await refuses(DAVENPORT_KEY=NEW_KEY)
    await refuses(DAVENPORT_KEY=NEW_KEY, DAVENPORT_PREVIOUS_KEY="not the one either")
    rotated = env | {"DAVENPORT_KEY": NEW_KEY, "DAVENPORT_PREVIOUS_KEY": KEY}
    async with serve(rotated) as hosted, assistant(hosted.url, grant) as ai:
        await ai.confirm("undo", change_id=deleted["change_id"])
        assert (await ai.call("contacts_list"))["count"] == len(radicale.client.cards()) == 1
    await refuses(DAVENPORT_KEY=KEY)
    async with serve(rotated) as hosted:
        assert len(await (await browser_at(hosted, radicale.user)).clients()) == 1


async def test_deleting_my_data_leaves_nothing_of_mine_and_all_of_yours(
    start, browser_at, settings, ada, ben, home
):
    ada.mail.client.add(message(attachments=[("a.txt", b"Words")]))
    hosted = await start(settings)
    hers, his = await browser_at(hosted, ada.address), await browser_at(hosted, ben.address)
    her_grant, his_grant = await hers.grant(), await his.grant()
    async with assistant(hosted.url, her_grant) as ai:
        await saved_link(ai)
        await ai.confirm("mail_add_rule", subject_words=["x"], flag=True)
    person = hosted.deployment.shared.store.hash(ada.address)
    assert list(home.rglob(f"{person}/mirror/*.db"))

    page = await hers.open("/account")
    assert (await hers.submit(page, "#delete form")).status_code == 400
    assert (await hers.submit(page, "#delete form", sure="yes")).is_success
    assert person not in hosted.stored()[1]
    assert not list(home.rglob(person))
    assert not await hers.admits(her_grant.access_token)
    assert await his.admits(his_grant.access_token)
    assert ada.mail.client.messages()


async def test_an_idle_person_holds_no_connection_and_comes_back(start, browser_at, dovecot):
    with dovecot.proxied() as imap:
        idle = {"DAVENPORT_ALLOWED_USERS": dovecot.address, "DAVENPORT_IDLE_SECONDS": 0.3}
        hosted = await start(operator_settings(imap) | idle)
        grant = await (await browser_at(hosted, dovecot.address)).grant()
        async with assistant(hosted.url, grant, mode="legacy") as ai:
            for _ in range(2):
                await ai.call("mail_find")
                await eventually(lambda: not (len(hosted.deployment.residents) or imap.still_open))
            imap.reset()
            await run_rules(hosted.deployment)
            assert imap.connections == len(hosted.deployment.residents) == 0


async def test_limits_are_per_person(monkeypatch, start, browser_at, mail_settings):
    monkeypatch.setattr(endpoint, "BURST", 3)
    monkeypatch.setattr(endpoint, "PER_SECOND", 0.01)
    monkeypatch.setattr(residents, "MOST_OPEN", 1)
    hosted = await start(mail_settings)
    for address in ("kim@example.test", "lee@example.test"):
        browser = await browser_at(hosted, address)
        headers = (await browser.grant()).headers
        sent = [await browser.post("/mcp", json=LIST_TOOLS, headers=headers) for _ in range(4)]
        assert [answer.status_code == 429 for answer in sent] == [False, False, False, True]
    assert len(hosted.deployment.residents) == 1


async def test_health_and_metrics_count_by_our_own_names(start, browser_at, mail_settings, dovecot):
    hosted = await start(mail_settings)
    browser = await browser_at(hosted, dovecot.address)
    async with assistant(hosted.url, await browser.grant()) as ai:
        await ai.call("mail_find")
        await ai.error("mail_read", ids=["nothing"])
    assert (await browser.get("/healthz")).is_success
    assert (await browser.get("/readyz")).is_success
    metrics = (await browser.get("/metrics")).text
    assert 'davenport_tool_calls_total{outcome="ok",tool="mail_find"} 1.0' in metrics
    assert 'davenport_tool_calls_total{outcome="error",tool="mail_read"} 1.0' in metrics
    assert 'davenport_http_requests_total{route="/token",status="200"} 1.0' in metrics
    assert "davenport_open_workspaces 1.0" in metrics


async def test_each_person_has_their_own_time_zone(start, browser_at, mail_settings, dovecot):
    hosted = await start(mail_settings | {"DAVENPORT_TIMEZONE": "Europe/Berlin"})
    browser = await browser_at(hosted, dovecot.address)
    page, form = await browser.open("/account"), "form[action$=timezone]"
    async with assistant(hosted.url, await browser.grant()) as ai:
        assert (await browser.submit(page, form, timezone="Mars")).status_code == 400
        assert (await ai.call("status"))["timezone"] == "Europe/Berlin"
        await browser.submit(page, form, timezone="america/new york")
        assert (await ai.call("status"))["timezone"] == "America/New_York"


async def test_rules_run_with_nobody_connected_while_their_grant_stands(
    start, browser_at, mail_settings, dovecot
):
    hosted = await start(mail_settings | {"DAVENPORT_RULE_SECONDS": 0.1})
    browser = await browser_at(hosted, dovecot.address)
    grant = await browser.grant()
    async with assistant(hosted.url, grant) as ai:
        await ai.confirm("mail_add_rule", subject_words=["invoice"], flag=True)
        await browser.submit(await browser.open("/account"), "#rules form", unattended="no")
        assert "mail_add_rule" not in await ai.tools()

    def flagged():
        return "\\Flagged" in dovecot.client.messages()[0].flags

    await asyncio.sleep(1)  # For a pass that had begun, and for IMAP's times in whole seconds.
    dovecot.client.add(message("Invoice 7", date=datetime.now(UTC)))
    await run_rules(hosted.deployment)
    assert not flagged()
    page = await browser.submit(await browser.open("/account"), "#rules form", unattended="yes")
    await eventually(flagged)

    async with assistant(hosted.url, grant) as ai:
        [rule] = (await ai.call("mail_list_rules"))["rules"]
        await browser.submit(page, "#rules form", remove=rule["id"])
        assert (await ai.call("mail_list_rules"))["rules"] == []
