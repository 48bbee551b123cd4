"""The person's browser: a record of what Davenport opens, and a real Chromium to open it in."""

import asyncio
import shutil
import webbrowser

import httpx
import pytest

from tests.servers.fixtures import unavailable


class Desktop:
    def __init__(self):
        self.urls = []
        self._taken = 0

    def open(self, url):
        self.urls.append(url)
        return True

    async def next_url(self):
        async with asyncio.timeout(30):
            while len(self.urls) <= self._taken:
                await asyncio.sleep(0.005)
        self._taken += 1
        return self.urls[self._taken - 1]

    async def answer(self, verdict, url=None):
        """Press a button of the next approval page, without the cost of a browser."""
        url = url or await self.next_url()
        async with httpx.AsyncClient(verify=False) as client:
            origin = url.rpartition("/")[0]
            return await client.post(url, data={"verdict": verdict}, headers={"Origin": origin})


@pytest.fixture
def desktop(monkeypatch):
    """For a server in this process: it finds a browser, and what it opens lands here."""
    desktop = Desktop()
    monkeypatch.setenv("BROWSER", "recorded")
    monkeypatch.setattr(webbrowser, "open", desktop.open)
    return desktop


@pytest.fixture
async def chromium():
    from playwright.async_api import async_playwright

    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        unavailable("Chromium is not installed")
    flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program, args=flags)
        yield browser
        await browser.close()
