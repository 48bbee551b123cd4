"""On a real X server of its own, with xclip as the person's other programs."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.passwords.staging import plain_only
from tests.servers.fixtures import unavailable
from tests.support.client import Dialog, connect

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.skipif(sys.platform != "linux", reason="it would use the person's own clipboard"),
    plain_only,
]

SECRET = "pä$$ 🔑 word"


@pytest.fixture(scope="session")
def x_server():
    if not (shutil.which("Xvfb") and shutil.which("xclip")):
        unavailable("Xvfb and xclip are not installed")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "8x8x8"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as xvfb:
        yield ":" + xvfb.stdout.readline().decode().strip()
        xvfb.terminate()


@pytest.fixture
async def display(x_server, monkeypatch):
    monkeypatch.setenv("DISPLAY", x_server)
    await copy("earlier")


def paste():
    command = ["xclip", "-selection", "clipboard", "-o"]
    return subprocess.run(command, capture_output=True, timeout=20).stdout.decode()


async def until_it_holds(text):
    async with asyncio.timeout(20):
        while paste() != text:
            await asyncio.sleep(0.02)


async def copy(text):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(["xclip", "-selection", "clipboard"], input=text.encode(), check=True, **quiet)
    await until_it_holds(text)


async def test_each_field_can_be_copied_and_the_model_sees_none(display, davenport, sam):
    custom = json.dumps([{"label": "PIN", "type": "secret", "value": "pin 0420"}])
    entry = sam.add_password("Bank", SECRET, username="login 77", customFields=custom)
    for field, value in [("", SECRET), ("Username", "login 77"), ("pin", "pin 0420")]:
        result = await davenport.call("passwords_copy", id=entry, field=field)
        assert (paste(), result["copied"], value in str(result)) == (value, True, False)
    assert (await davenport.error("passwords_copy", id=entry, field="url")).code == "not_found"


async def test_the_secret_is_cleared_when_its_time_is_up(display, davenport, sam, monkeypatch):
    entry = sam.add_password("Bank", SECRET)
    monkeypatch.setattr("davenport_passwords.clipboard.SECONDS", 0.2)
    await davenport.call("passwords_copy", id=entry)
    await until_it_holds("")

    await davenport.call("passwords_copy", id=entry)
    await copy("the person's own")
    await asyncio.sleep(0.5)
    assert paste() == "the person's own"


@pytest.mark.parametrize("ending", ["closed", "terminated"])
async def test_the_secret_is_cleared_when_the_server_ends(display, server, sam, ending):
    entry = sam.add_password("Bank", SECRET)
    env = server.environment(sam)
    async with connect(env, alone="passwords", stdio=True, dialog=Dialog()) as davenport:
        await davenport.call("passwords_copy", id=entry)
        await copy(paste())  # As a clipboard manager does, so that it would outlive the server.
        assert paste() == SECRET
        if ending == "terminated":
            os.kill(child_running("davenport-passwords"), signal.SIGTERM)
            await until_it_holds("")
    assert paste() == ""


def child_running(command):
    for children in Path("/proc/self/task").glob("*/children"):
        with suppress(FileNotFoundError):
            for pid in children.read_text().split():
                if command in Path("/proc", pid, "cmdline").read_text():
                    return int(pid)
    raise AssertionError(f"{command} is not running")


async def test_the_page_offers_the_clipboard_instead(display, server, sam, desktop, chromium):
    entry, page = sam.add_password("Bank", SECRET, url="bank.example"), await chromium.new_page()
    async with connect(server.environment(sam)) as davenport:
        call = asyncio.create_task(davenport.call("passwords_get", id=entry))
        await page.goto(await desktop.next_url())
        shown = await page.inner_text("body")
        await page.get_by_role("button", name="Copy to my clipboard instead").click()
        result = await call
        assert paste() == SECRET
    assert "Bank (bank.example)" in shown and SECRET not in shown
    assert result["copied"] and "entry" not in result


async def test_without_a_clipboard_the_error_says_so(server, sam):
    entry = sam.add_password("Bank", SECRET)
    async with connect(server.environment(sam), stdio=True, dialog=Dialog()) as davenport:
        assert "no clipboard" in (await davenport.error("passwords_copy", id=entry)).text
