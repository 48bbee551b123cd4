"""The whole way, with the SDK's own OAuth client and a real browser."""

import asyncio
import os
import re
from pathlib import Path

import httpx2
import pytest
from mcp.client.oauth import BrowserAuth
from playwright.async_api import expect

from tests.hosted.samples import card
from tests.hosted.visitors import assistant
from tests.mail.messages import message
from tests.servers.base import PASSWORD

pytestmark = pytest.mark.anyio

PHONE = {"width": 360, "height": 740}


async def look_at(page, name):
    """The page must fit a phone. SCREENSHOTS names a folder for pictures of it."""
    if folder := os.environ.get("SCREENSHOTS"):
        await page.set_viewport_size({"width": 1100, "height": 740})
        await page.screenshot(path=Path(folder, f"{name}-desktop.png"), full_page=True)
        await page.set_viewport_size(PHONE)
        await page.screenshot(path=Path(folder, f"{name}-phone.png"), full_page=True)
    assert await page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


async def test_a_client_goes_from_registration_to_revocation(
    start, settings, vault, ada, chromium, browser_at, tmp_path
):
    ada.mail.client.add(message("The lease", attachments=[("lease.html", b"<b>Terms</b>")]))
    ada.dav.client.add_card(card("Mirela"))
    hosted = await start(settings | vault.settings | {"DAVENPORT_CONFIRM": "page"})
    page = await chromium.new_page(viewport=PHONE)
    complaints = []
    page.on("console", lambda said: "Policy" in said.text and complaints.append(said.text))

    async def as_the_person(url):
        await page.goto(url)
        await page.get_by_label("Email address").fill(f" {ada.address.upper()} ")
        await page.get_by_label("App password").fill("not the password")
        await page.get_by_role("button", name="Sign in").click()
        await expect(page.get_by_role("alert")).to_contain_text("not accepted")
        await look_at(page, "sign-in")
        await page.get_by_label("App password").fill(PASSWORD)
        await page.get_by_role("button", name="Sign in").click()
        await expect(page.get_by_role("heading")).to_have_text("Give “Desk <i>Helper</i>” access?")
        await expect(page.locator(".note")).to_contain_text("a program on this device")
        await expect(page.get_by_label("Read your mail")).to_be_checked()
        await expect(page.get_by_label("List your passwords")).not_to_be_checked()
        await look_at(page, "consent")
        await page.get_by_role("button", name="Allow").click()

    opened = asyncio.Queue()
    auth = BrowserAuth(
        "Desk <i>Helper</i>",
        open_url=opened.put,
        http_client_factory=lambda: httpx2.AsyncClient(verify=False, trust_env=False),
    ).for_server(f"{hosted.url}/mcp")
    authorizing = asyncio.create_task(auth.authorize())
    await as_the_person(await asyncio.wait_for(opened.get(), 30))
    await authorizing

    async with assistant(hosted.url, auth=auth) as ai:
        assert not [name for name in await ai.tools() if name.startswith("passwords_")]
        [found] = (await ai.plain("mail_find"))["messages"]
        assert found["subject"] == "The lease"

        [contact] = (await ai.call("contacts_search", query="Mirela"))["contacts"]
        asked = await ai.call("contacts_delete", id=contact["id"])
        assert asked["status"] == "awaiting_approval"
        assert ada.dav.client.cards()
        await page.goto(re.search(r"http\S+/approvals", asked["next"])[0])
        await expect(page.locator("main")).to_contain_text("Mirela")
        await look_at(page, "approvals")
        await page.get_by_role("button", name="Approve").click()
        await expect(page.get_by_role("heading")).to_have_text("Approved")

        first = await auth.get_tokens()
        assert (await auth.refresh()).refresh_token != first.refresh_token
        assert (await ai.call("contacts_delete", id=contact["id"]))["confirmed_by"] == "page"
        assert not ada.dav.client.cards()

        [read] = (await ai.call("mail_read", ids=[found["id"]]))["messages"]
        saved = await ai.call("mail_save_attachment", ids=[read["attachments"][0]["id"]])
        async with page.expect_download() as started:
            await page.evaluate("url => location.assign(url)", saved["files"][0]["link"])
        download = await started.value
        assert download.suggested_filename == "lease.html"
        assert (await download.path()).read_bytes() == b"<b>Terms</b>"

        staged = await ai.call("mail_stage_attachment", name="notes.txt")
        await page.goto(staged["upload_link"])
        await look_at(page, "upload")
        (tmp_path / "mine.txt").write_bytes(b"From my phone")
        await page.get_by_label("File").set_input_files(tmp_path / "mine.txt")
        await page.get_by_role("button", name="Upload").click()
        await expect(page.get_by_role("heading")).to_have_text("Uploaded")
        await ai.call(
            "mail_draft", to=["kim@example.org"], body="Here.", attachments=[staged["id"]]
        )
        [attached] = ada.mail.client.messages("Drafts")[0].parsed.iter_attachments()
        assert attached.get_payload(decode=True) == b"From my phone"

        rule = {"from_domains": ["example.org"], "subject_words": ["invoice"], "flag": True}
        await ai.call("mail_add_rule", **rule)
        await page.goto(f"{hosted.url}/approvals")
        await page.get_by_role("button", name="Approve").click()
        assert (await ai.call("mail_add_rule", **rule))["status"] == "done"

    await page.goto(hosted.url)
    await expect(page.locator("#clients")).to_contain_text("Desk <i>Helper</i>")
    await expect(page.locator("#rules")).to_contain_text("Flag mail from example.org")
    await expect(page.locator("#history")).to_contain_text("Mirela")
    await page.get_by_text("Connect", exact=True).click()
    await look_at(page, "account")

    token, elsewhere = (await auth.get_tokens()).access_token, await browser_at(hosted)
    assert await elsewhere.admits(token)
    await auth.delete_tokens(revoke=True)
    assert not await elsewhere.admits(token)
    await page.reload()
    await expect(page.locator("#clients")).to_contain_text("None.")

    await page.get_by_label("I know that").check()
    await page.get_by_role("button", name="Delete my data").click()
    await expect(page.get_by_role("heading")).to_have_text("Your data is deleted")
    await look_at(page, "deleted")
    assert not complaints
