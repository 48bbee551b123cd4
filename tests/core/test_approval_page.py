import asyncio

import httpx
import pytest

from tests.support.client import connect

pytestmark = pytest.mark.anyio

PAGE = {"DAVENPORT_CONFIRM": "page"}
HOSTILE = '<b id="injected">bold</b> &amp; <a href="/x">link</a></td></table>'


async def test_the_page_shows_the_change_as_text_and_approves_it_once(notes, desktop, chromium):
    page, requested = await chromium.new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    async with connect(PAGE) as d:
        call = asyncio.create_task(d.call("notes_edit", name="todo", text=HOSTILE))
        await page.goto(url := await desktop.next_url())
        assert await page.locator("h1").inner_text() == "Change 1 note?"
        assert await page.locator("tbody td").all_inner_texts() == ["buy milk", HOSTILE]
        assert await page.locator("#injected, a").count() == 0

        background = "getComputedStyle(document.body).backgroundColor"
        light = await page.evaluate(background)
        await page.emulate_media(color_scheme="dark")
        assert await page.evaluate(background) != light
        assert notes.writes == 0

        await page.get_by_role("button", name="Approve").click()
        assert (await call)["confirmed_by"] == "page"
        await page.get_by_role("heading", name="Approved").wait_for()
        assert (await page.goto(url)).status == 404
    assert (notes.notes["todo"], set(requested)) == (HOSTILE, {url})


async def test_the_page_offers_a_disclosures_alternative(notes, desktop, chromium):
    page = await chromium.new_page()
    async with connect() as d:
        call = asyncio.create_task(d.call("notes_reveal", name="todo"))
        await page.goto(await desktop.next_url())
        assert "milk" not in await page.content()
        await page.get_by_role("button", name="Copy instead").click()
        assert "milk" not in str(await call)
    assert notes.clipboard == "buy milk"


async def test_only_a_post_from_the_page_itself_answers(notes, desktop):
    yes = {"verdict": "yes"}
    async with connect(PAGE) as d, httpx.AsyncClient() as client:
        call = asyncio.create_task(d.call("notes_edit", name="todo", text="x"))
        url = await desktop.next_url()
        own = {"Origin": url.rpartition("/")[0]}
        replies = [
            await client.get(url, params=yes),
            await client.get(url, headers={"Host": "rebound.test"}),
            await client.post(url, data=yes),
            await client.post(url, data=yes, headers={"Origin": "http://other.test"}),
            await client.post(url + "x", data=yes, headers=own),
            await client.post(url, data={"verdict": "alternative"}, headers=own),
        ]
        assert [reply.status_code for reply in replies] == [200, 403, 403, 403, 404, 200]
        await desktop.answer("no", url)
        assert (await call)["status"] == "declined"
    assert notes.writes == 0
