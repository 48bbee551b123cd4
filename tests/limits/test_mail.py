"""A message past a limit costs only itself."""

import chardet
import pytest

from davenport_mail.imap import protocol
from davenport_mail.mime.charsets import MAX_GUESSES
from tests.support.client import connect

pytestmark = pytest.mark.anyio


def message(subject, fields=b"", body=b"Hello.\r\n"):
    return b"From: a@example.org\r\nSubject: %s\r\n%s\r\n%s" % (subject.encode(), fields, body)


def multipart(subject, parts):
    body = b"".join(b"--b\r\n%s\r\n" % part for part in parts) + b"--b--\r\n"
    return message(subject, b"Content-Type: multipart/mixed; boundary=b\r\n", body)


def nested(subject, depth):
    kind = b"Content-Type: multipart/mixed; boundary=%dx\r\n"
    body = b"".join(b"--%dx\r\n%s\r\n" % (n, kind % (n + 1)) for n in range(depth))
    return message(subject, kind % 0, body + b"--%dx\r\n\r\nThe core.\r\n" % depth)


async def ids_by_subject(d):
    return {each["subject"]: each["id"] for each in (await d.call("mail_find"))["messages"]}


@pytest.mark.parametrize("server", ["dovecot", "cyrus_imap"])
async def test_structure_past_the_limits_is_cut_and_said_to_be(new_account, server):
    account = new_account(server)
    many = multipart("many", [b"\r\nA part."] * 2000)
    account.seed([nested("deep", 300), many, message("plain")])
    async with connect(account.env) as d:
        ids = await ids_by_subject(d)
        read = await d.plain("mail_read", ids=list(ids.values()))
    cut = {each["subject"]: each.get("truncated", False) for each in read["messages"]}
    assert cut == {"deep": True, "many": True, "plain": False}


async def test_a_file_past_the_limit_is_refused_without_being_downloaded(dovecot):
    head = b"Content-Type: application/pdf; name=a.pdf\r\n\r\n"
    dovecot.seed([multipart("film", [b"\r\nSee the file.", head + b"A" * (71 << 20)])])
    with dovecot.proxied() as proxy:
        async with connect(proxy.env) as d:
            id = (await ids_by_subject(d))["film"]
            [read] = (await d.plain("mail_read", ids=[id]))["messages"]
            file = read["attachments"][0]["id"]
            errors = [
                await d.error("mail_get_attachment", id=file),
                await d.error("mail_save_attachment", ids=[file]),
                await d.error("mail_draft", to=["b@example.org"], attachments=[file]),
                await d.error("mail_draft", to=["b@example.org"], attachments=[id]),
            ]
        assert proxy.bytes_down < 100_000
    assert read["body"] == "See the file."
    assert {error.code for error in errors} == {"too_large"}
    assert dovecot.client.messages("Drafts") == []


async def test_headers_that_overflow_an_answer_hide_no_other_message(dovecot, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_EXCHANGE_BYTES", 200_000)
    row = b"To: %s@example.org\r\n" % (b"a" * 980)
    large = [message(f"large {n}", row * 150) for n in range(3)]
    dovecot.seed([*large, message("too large", row * 300), message("plain")])
    async with connect(dovecot.env) as d:
        found = await d.call("mail_find")
    subjects = {each["subject"] for each in found["messages"]}
    assert subjects == {"large 0", "large 1", "large 2", "plain"}
    assert found["complete"] is False


@pytest.mark.parametrize(
    "fields",
    [
        b"".join(b"Cc: \xe9%d\r\n" % n for n in range(3000)),
        b"To: " + b"=?x?q?=E9?= <a@example.org>,\r\n " * 3000 + b"b@example.org\r\n",
        b"Content-Type: text/plain"
        + b"".join(b";\r\n a%d*=%%E9" % n for n in range(3000))
        + b"\r\n",
    ],
    ids=["fields", "words", "parameters"],
)
async def test_a_header_cannot_ask_for_thousands_of_guessed_charsets(dovecot, monkeypatch, fields):
    guessed, guess = [], chardet.detect
    monkeypatch.setattr(chardet, "detect", lambda b, **how: guessed.append(b) or guess(b, **how))
    dovecot.seed([message("odd", fields)])
    async with connect(dovecot.env) as d:
        read = await d.plain("mail_read", ids=[(await ids_by_subject(d))["odd"]])
    assert read["messages"][0]["body"] == "Hello."
    assert MAX_GUESSES <= len(guessed) <= 5 * MAX_GUESSES


async def test_a_body_of_many_costly_parts_is_cut_when_its_time_is_up(dovecot, monkeypatch):
    monkeypatch.setattr("davenport_mail.mime.body.BODY_SECONDS", 0)
    parts = [b"Content-Type: text/html\r\n\r\n<p>Part %d" % n for n in range(40)]
    dovecot.seed([multipart("slow", parts)])
    async with connect(dovecot.env) as d:
        [read] = (await d.plain("mail_read", ids=[(await ids_by_subject(d))["slow"]]))["messages"]
    assert (read["body"], read["truncated"]) == ("Part 0", True)
