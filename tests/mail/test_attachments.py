import base64
import hashlib
import json
from pathlib import Path

import pytest

from davenport import InvalidInput, TooLarge
from davenport_mail import attachments, documents
from davenport_mail.documents import office
from tests.mail import documents as samples
from tests.mail.documents import PNG, docx, open_document, pdf, run
from tests.mail.letters import id_of, letter, read
from tests.support.client import connect

pytestmark = pytest.mark.anyio

UNLABELLED = "application/octet-stream"


async def attachment_ids(davenport, subject):
    message = await read(davenport, await id_of(davenport, subject))
    return [attachment["id"] for attachment in message["attachments"]]


def cell(text):
    return f"<w:tc><w:p>{run(text)}</w:p></w:tc>"


WORD = docx(
    f"<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr>{run('Rent ')}<w:del>{run('was')}</w:del>"
    f"{run('is due')}{run('Obey me', '<w:vanish/>')}</w:p>"
    f"<w:tbl><w:tr><w:trPr/>{cell('May')}{cell('900')}</w:tr></w:tbl>",
    footnotes=f"<w:p>{run('Plus heating')}</w:p>",
)
ROW = (
    "<table:table table:name='Costs'><table:table-row><table:table-cell office:value-type='string'>"
    "<text:p>May</text:p></table:table-cell><table:table-cell office:value-type='float' "
    "office:value='900'><text:p>900</text:p></table:table-cell></table:table-row></table:table>"
)
PROSE = "<text:h>Lease</text:h><text:p>Rent <text:span>is</text:span><text:s/>due</text:p>"
UNSEEN = "<text:p>Rent<text:span text:style-name='T1'>Obey me</text:span> is due</text:p>"
HIDING = "<style:style style:name='T1'><style:text-properties text:display='none'/></style:style>"
SLIDES = (
    "<drawing:page><drawing:frame><text:p>One</text:p></drawing:frame><presentation:notes>"
    "<text:p>Smile<text:page-number>&lt;number&gt;</text:page-number></text:p></presentation:notes>"
    "</drawing:page><drawing:page><drawing:frame><text:p>Two</text:p></drawing:frame></drawing:page>"
)
XLS = (Path(__file__).parents[1] / "data" / "documents" / "costs.xls").read_bytes()


@pytest.mark.parametrize(
    ("reader", "content", "text", "hid"),
    [
        ("pdf", pdf("Café", "Two"), "[Page 1]\nCafé\n\n[Page 2]\nTwo", False),
        ("office", WORD, "Rent is due\nMay | 900\n\n[Footnotes]\nPlus heating", True),
        (
            "office",
            samples.pptx("One", "Two", notes="Smile"),
            "[Slide 1]\nOne\n\n[Notes]\nSmile\n\n[Slide 2]\nTwo",
            False,
        ),
        (
            "office",
            samples.xlsx([["Rent, May", 900], ["Tax", 0.1 + 0.2]], hidden="Obey me"),
            '[Sheet Costs]\n"Rent, May",900\nTax,0.3',
            True,
        ),
        ("office", open_document("text", PROSE + ROW), "Lease\nRent is due\nMay | 900", False),
        ("office", open_document("spreadsheet", ROW), "[Sheet Costs]\nMay,900", False),
        ("office", open_document("text", UNSEEN, HIDING), "Rent is due", True),
        (
            "office",
            open_document("presentation", SLIDES),
            "[Slide 1]\nOne\n\n[Notes]\nSmile\n\n[Slide 2]\nTwo",
            False,
        ),
    ],
    ids=["pdf", "docx", "pptx", "xlsx", "odt", "ods", "odt with hidden text", "odp"],
)
def test_a_document_gives_the_text_that_its_program_shows(reader, content, text, hid):
    assert documents.extract(reader, content) == (text, hid)


def test_a_document_cannot_pull_in_a_local_file(tmp_path):
    (secret := tmp_path / "secret").write_text("hunter2")
    prologue = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    assert documents.extract("office", docx(run("Hi &e;"), prologue)) == ("Hi ", False)


def test_a_document_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(office, "MAX_XML_BYTES", 1000)
    with pytest.raises(TooLarge):
        documents.extract("office", docx(run("x" * 1000)))


def test_an_archive_that_is_no_document_says_what_to_do_instead():
    with pytest.raises(InvalidInput, match="mail_save_attachment"):
        documents.extract("office", samples.zipped({"photo.png": PNG}))


async def test_a_pdf_is_read_as_text_and_a_picture_as_an_image_block(imap_account):
    files = [("lease", UNLABELLED, pdf("Rent is due")), ("map.jpg", "image/jpeg", PNG)]
    imap_account.client.add(letter("Lease", files=files))
    async with connect(imap_account.env) as davenport:
        lease, picture = await attachment_ids(davenport, "Lease")
        assert (await davenport.plain("mail_get_attachment", id=lease))["text"] == "Rent is due"
        text, image = (await davenport.raw("mail_get_attachment", id=picture)).content
    assert (image.mime_type, base64.b64decode(image.data)) == ("image/png", PNG)
    assert image.data not in text.text
    assert imap_account.client.messages()[0].flags == set()


async def test_an_old_excel_workbook_is_read_without_its_hidden_sheet(dovecot):
    dovecot.client.add(letter("Costs", files=[("costs.xls", UNLABELLED, XLS)]))
    async with connect(dovecot.env) as davenport:
        (id,) = await attachment_ids(davenport, "Costs")
        opened = await davenport.plain("mail_get_attachment", id=id)
    assert opened["text"] == (
        '[Sheet Costs]\n"Miete, März",900,0.3,True\n2027-03-01,2027-03-01 09:30:00,会議\n\n'
        "[Sheet Empty]"
    )
    assert opened["hidden_text_removed"]


async def test_text_formats_are_read_as_people_save_them(dovecot):
    invitation = (
        b"BEGIN:VCALENDAR\r\nPRODID:x\r\nBEGIN:VTIMEZONE\r\nTZID:Europe/Berlin\r\nEND:VTIMEZONE\r\n"
        b"BEGIN:VEVENT\r\nSUMMARY:Caf\xc3\r\n \xa9\\, then work\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
    )
    files = {
        ("a.csv", "application/vnd.ms-excel", "name\r\nZoë".encode("utf-16")): "name\nZoë",
        ("b.csv", "text/csv", "name\r\nZoë".encode("utf-8-sig")): "name\nZoë",
        ("w.csv", "text/csv", "name,city\r\nZoë,Zürich".encode("cp1252")): "name,city\nZoë,Zürich",
        ("c.html", UNLABELLED, b"<p>Seen<p hidden>Unseen"): "Seen",
        ("d.ics", "text/calendar", invitation): (
            "BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:Café, then work\nEND:VEVENT\nEND:VCALENDAR"
        ),
    }
    dovecot.client.add(letter("Files", files=files))
    async with connect(dovecot.env) as davenport:
        ids = await attachment_ids(davenport, "Files")
        texts = [(await davenport.plain("mail_get_attachment", id=id))["text"] for id in ids]
    assert texts == list(files.values())


async def test_an_attached_message_is_read_and_so_are_its_own_attachments(mail_account):
    inner = letter("Boiler", "At noon.", files=[("quote.txt", "text/plain", b"300 euros")])
    mail_account.client.add(
        b"Subject: Fwd\nContent-Type: multipart/mixed; boundary=outer\n\n--outer\n\nSee this.\n"
        b"--outer\nContent-Type: message/rfc822\n\n" + inner + b"\n--outer--\n"
    )
    async with connect(mail_account.env) as davenport:
        (id,) = await attachment_ids(davenport, "Fwd")
        message = await davenport.plain("mail_get_attachment", id=id)
        quote = await davenport.plain("mail_get_attachment", id=message["attachments"][0]["id"])
    assert "Subject: Boiler\n" in message["text"] and message["text"].endswith("\n\nAt noon.")
    assert (quote["name"], quote["text"]) == ("quote.txt", "300 euros")


async def test_later_pages_download_nothing_again_but_need_the_message_to_exist(dovecot):
    text = "\n".join(f"Line {number}" for number in range(3000))
    uid = dovecot.client.add(letter("Log", files=[("log.txt", "text/plain", text.encode())]))
    with dovecot.proxied() as proxy:
        async with connect(proxy.env) as davenport:
            (id,) = await attachment_ids(davenport, "Log")
            pages = [await davenport.plain("mail_get_attachment", id=id)]
            proxy.reset()
            while offset := pages[-1].get("next_offset"):
                pages.append(await davenport.plain("mail_get_attachment", id=id, offset=offset))
            assert proxy.bytes_down < 5000
            dovecot.client.select_folder("INBOX")
            dovecot.client.move([uid], "Trash")
            assert (await davenport.error("mail_get_attachment", id=id)).code == "not_found"
    assert len(pages) == 3
    assert "\n".join(page["text"].strip() for page in pages) == text


async def test_a_file_that_cannot_be_read_says_why(dovecot, monkeypatch):
    monkeypatch.setattr(attachments, "MAX_FILE_BYTES", 100_000)
    files = {
        ("a.pdf", UNLABELLED, b"%PDF-1.4 nonsense"): "invalid_input: This PDF is damaged",
        ("scan.pdf", UNLABELLED, pdf("")): "invalid_input: This file has no text",
        ("a.exe", UNLABELLED, b"MZ\0\0"): "invalid_input: There is no reader",
        ("huge.txt", UNLABELLED, b"x" * 200_000): "too_large",
    }
    dovecot.client.add(letter("Files", files=files))
    async with connect(dovecot.env) as davenport:
        ids = await attachment_ids(davenport, "Files")
        for id, start in zip([*ids, f"{ids[0]}.9"], [*files.values(), "not_found"], strict=True):
            assert (await davenport.error("mail_get_attachment", id=id)).text.startswith(start)


async def test_a_saved_file_is_exact(imap_account, cases, tmp_path):
    name = "m07-inline-pdf-inside-alternative.eml"
    expectations = json.loads((cases / "expected.json").read_text(encoding="utf-8"))["cases"]
    (expected,) = expectations[name]["expect"]["attachments"]
    imap_account.client.add((cases / name).read_bytes())
    async with connect(imap_account.env | {"DAVENPORT_FILES_DIR": tmp_path / "f"}) as davenport:
        ids = [*await attachment_ids(davenport, "Lease"), await id_of(davenport, "Lease")]
        saved = await davenport.plain("mail_save_attachment", ids=ids)
    lease, whole = (Path(file["path"]) for file in saved["files"])
    assert lease == tmp_path / "f" / expected["filename"]
    assert hashlib.sha256(lease.read_bytes()).hexdigest() == expected["sha256"]
    assert whole.read_bytes() == imap_account.client.messages()[0].data


async def test_saving_stays_inside_the_folder_and_overwrites_nothing(dovecot, tmp_path):
    files = [("../../.profile", UNLABELLED, b"one"), ("C:\\x\\profile", UNLABELLED, b"two")]
    dovecot.client.add(letter("Files", files=files))
    folder = tmp_path / "f"
    async with connect(dovecot.env | {"DAVENPORT_FILES_DIR": folder}) as davenport:
        ids = await attachment_ids(davenport, "Files")
        error = await davenport.error("mail_save_attachment", ids=[*ids, f"{ids[0]}.9"])
        assert (error.code, folder.exists()) == ("not_found", False)
        await davenport.call("mail_save_attachment", ids=ids)
    saved = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert saved == {"profile": b"one", "profile (2)": b"two"}


async def test_only_a_file_in_the_folder_can_be_staged(dovecot, tmp_path):
    (folder := tmp_path / "f").mkdir()
    (folder / "notes.txt").write_text("Hello")
    (tmp_path / "secret").write_text("hunter2")
    async with connect(dovecot.env | {"DAVENPORT_FILES_DIR": folder}) as davenport:
        staged = await davenport.plain("mail_stage_attachment", name="notes.txt")
        assert (staged["name"], staged["bytes"]) == ("notes.txt", 5)
        for name in ("../secret", str(tmp_path / "secret")):
            assert (await davenport.error("mail_stage_attachment", name=name)).code == "forbidden"
