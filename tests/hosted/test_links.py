import time
from types import SimpleNamespace

import pytest

from davenport.storage import files as staging
from davenport.storage import record_table
from davenport_hosted import files
from tests.hosted.samples import saved_link
from tests.hosted.visitors import assistant, local
from tests.mail.messages import message

pytestmark = pytest.mark.anyio


@pytest.fixture
async def connected(start, browser_at, mail_settings, dovecot):
    hosted = await start(mail_settings)
    browser = await browser_at(hosted, dovecot.address)
    return hosted.url, browser, await browser.grant()


async def test_a_link_is_always_a_download_and_lasts_an_hour(connected, dovecot, monkeypatch):
    url, browser, grant = connected
    dovecot.client.add(message(attachments=[('../Grüße; "x".html', b"<script>1</script>")]))
    async with assistant(url, grant) as ai:
        link = local(await saved_link(ai))
    got = await browser.get(link)
    assert got.content == b"<script>1</script>"
    assert got.headers["content-type"] == "application/octet-stream"
    assert got.headers["content-disposition"] == (
        "attachment; filename*=UTF-8''Gr%C3%BC%C3%9Fe%3B%20_x_.html"
    )
    reader = await browser.grant(scope=["mail:read"])
    assert (await browser.get(link, headers=reader.headers)).status_code == 401
    monkeypatch.setattr(record_table, "time", SimpleNamespace(time=lambda: time.time() + 3601))
    assert (await browser.get(link)).status_code == 404


async def test_an_upload_link_takes_one_file_within_the_limits(connected, dovecot, monkeypatch):
    url, browser, grant = connected
    monkeypatch.setattr(staging, "FILE_BYTES", 1000)
    monkeypatch.setattr(files, "QUOTA_BYTES", 1500)
    async with assistant(url, grant) as ai:
        first, second = [await ai.call("mail_stage_attachment", name=n) for n in ("a.bin", "b.bin")]
        link = local(first["upload_link"])
        assert "not uploaded yet" in (await ai.error("mail_draft", attachments=[first["id"]])).text
        assert (await browser.put(link, content=bytes(1001))).status_code == 413
        assert (await browser.post(link, files={"file": bytes(20_000)})).status_code == 413
        assert (await browser.post(link, files={"file": b"unsigned"})).status_code == 403
        assert (await browser.put(link, content=bytes(1000))).status_code == 201
        assert (await browser.put(link, content=b"swapped")).status_code == 404
        over = await browser.put(local(second["upload_link"]), content=bytes(1000))
        assert over.status_code == 413
        await ai.call("mail_draft", body="Here.", attachments=[first["id"]])
    [attached] = dovecot.client.messages("Drafts")[0].parsed.iter_attachments()
    assert (attached.get_filename(), attached.get_content()) == ("a.bin", bytes(1000))
