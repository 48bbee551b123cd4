"""Things to put on a person's servers, and ways to look at them."""

import asyncio


def card(name):
    return f"BEGIN:VCARD\r\nVERSION:3.0\r\nUID:{name}\r\nFN:{name}\r\nN:{name};;;;\r\nEND:VCARD\r\n"


async def connect_vault(browser, user):
    login = {"login": user.name, "password": user.app_password}
    form = "form:has(input[name=service][value=passwords])"
    page = await browser.open("/account")
    page = await browser.submit(page, form, **login, master_password=user.passphrase or "")
    assert page.status_code == 200, page.text
    return page


async def eventually(condition, seconds=20):
    async with asyncio.timeout(seconds):
        while not (found := condition()):
            await asyncio.sleep(0.05)
    return found


async def saved_link(ai):
    """A download link for the first attachment of the only message."""
    [found] = (await ai.call("mail_find"))["messages"]
    [read] = (await ai.call("mail_read", ids=[found["id"]]))["messages"]
    saved = await ai.call("mail_save_attachment", ids=[read["attachments"][0]["id"]])
    return saved["files"][0]["link"]
