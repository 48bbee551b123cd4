import asyncio

import pytest

from davenport_hosted import approvals
from tests.hosted.deployments import operator_settings
from tests.hosted.samples import card, connect_vault
from tests.hosted.visitors import assistant, text_of
from tests.support.client import Dialog

pytestmark = pytest.mark.anyio


@pytest.fixture
def dav_settings(radicale):
    radicale.client.add_card(card("<i>Mirela</i>"))
    return operator_settings(radicale) | {"DAVENPORT_ALLOWED_USERS": radicale.user}


async def the_contact(ai):
    return (await ai.call("contacts_list"))["contacts"][0]["id"]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_one_machine_asks_by_dialog_in_both_generations(
    start, browser_at, dav_settings, radicale, mode
):
    hosted = await start(dav_settings)
    grant = await (await browser_at(hosted, radicale.user)).grant()
    async with assistant(hosted.url, grant, mode=mode, dialog=Dialog()) as ai:
        done = await ai.call("contacts_delete", id=await the_contact(ai))
    assert done["confirmed_by"] == "dialog"
    assert not radicale.client.cards()


async def test_a_repeated_call_waits_for_the_answer_which_counts_once(
    start, browser_at, dav_settings, radicale
):
    hosted = await start(dav_settings | {"DAVENPORT_CONFIRM": "page"})
    browser = await browser_at(hosted, radicale.user)
    async with assistant(hosted.url, await browser.grant()) as ai:
        id = await the_contact(ai)
        assert f"{hosted.url}/approvals" in (await ai.call("contacts_delete", id=id))["next"]
        waiting = asyncio.create_task(ai.call("contacts_delete", id=id))
        page = await browser.open("/approvals")
        assert "<i>Mirela</i>" in text_of(page)
        assert "closed" in text_of(await browser.submit(page, verdict="alternative"))
        assert "Declined" in text_of(await browser.submit(page, verdict="no"))
        assert (await waiting)["status"] == "declined"

        assert (await ai.call("contacts_delete", id=id))["status"] == "awaiting_approval"
        assert "closed" in text_of(await browser.submit(page, verdict="yes"))
    assert radicale.client.cards()


async def test_only_so_many_questions_can_wait(
    monkeypatch, start, browser_at, dav_settings, radicale
):
    monkeypatch.setattr(approvals, "MOST_WAITING", 1)
    hosted = await start(dav_settings | {"DAVENPORT_CONFIRM": "page"})
    async with assistant(hosted.url, await (await browser_at(hosted, radicale.user)).grant()) as ai:
        id = await the_contact(ai)
        await ai.call("contacts_delete", id=id)
        assert (await ai.error("contacts_update", id=id, note="x")).code == "forbidden"


async def test_the_page_names_a_vault_entry_though_nothing_of_it_is_stored(
    start, browser_at, mail_settings, dovecot, vault
):
    user = vault.add_user("sam")
    id = user.add_password("Quokka Bank", "quokka-secret", url="https://quokka.example/")
    env = mail_settings | vault.settings | {"DAVENPORT_CONFIRM": "page"}
    hosted = await start(env)
    twin = await start(env | {"DAVENPORT_PUBLIC_URL": hosted.url})
    browser = await browser_at(hosted, dovecot.address)
    elsewhere = await browser_at(twin)
    elsewhere.cookies = browser.cookies
    await connect_vault(browser, user)
    grant = await browser.grant(scope=["passwords:read", "passwords:write"])
    async with assistant(hosted.url, grant) as ai:
        await ai.call("passwords_get", id=id)
        await ai.call("passwords_update", id=id, label="Quokka Two", password="quokka-new")
        assert "quokka" not in hosted.stored()[1].lower()
        assert "Quokka Two" in text_of(await browser.open("/approvals"))
        assert text_of(await elsewhere.open("/approvals")).count("Quokka Bank") == 2

        await elsewhere.answer("yes")
        assert (await ai.plain("passwords_get", id=id))["entry"]["password"] == "quokka-secret"
        assert (await ai.call("passwords_get", id=id))["status"] == "awaiting_approval"
    assert "quokka" not in hosted.stored()[1].lower()
