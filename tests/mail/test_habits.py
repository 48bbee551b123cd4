"""What providers are known to do, and the limits that keep an account welcome."""

import ast
import asyncio
import re
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

import davenport_mail
from davenport import ConfigError
from davenport_mail import finding
from davenport_mail.imap.names import encode_name
from davenport_mail.imap.reader import Listed
from davenport_mail.roles import classify
from davenport_mail.settings import ImapSettings
from tests.mail.messages import day, message, quick, subjects
from tests.support.client import connect

pytestmark = pytest.mark.anyio


@pytest.fixture
def server_searches(monkeypatch, no_fill):
    """As with a mailbox too large to load for one call."""
    monkeypatch.setattr(finding, "FEW", 0)
    monkeypatch.setattr(finding, "FEW_FOR_WORDS", 0)


async def test_a_refused_login_is_not_tried_again(dovecot):
    with dovecot.proxied() as proxy:
        async with connect(proxy.env | {"IMAP_PASSWORD": "wrong"}) as d:
            errors = await asyncio.gather(*(d.error("mail_find", folder="inbox") for _ in range(5)))
        assert {error.code for error in errors} == {"auth_failed"}
        assert proxy.sent.count(b"LOGIN") == 1


async def test_a_cold_search_is_right_whatever_the_server_makes_of_it(
    mail_account, server_searches
):
    mail_account.client.add(message("Grüße aus Köln", sender="jo@example.de"))
    mail_account.client.add(message("Invoice"))
    for criteria, expected in (
        ({"subject": "Grüße"}, ["Grüße aus Köln"]),
        ({"subject": "invoice"}, ["Invoice"]),
        ({"from": "jo@example"}, ["Grüße aus Köln"]),
    ):
        async with connect(mail_account.env | {"DAVENPORT_MIRROR": "memory"}) as d:
            found = await d.plain("mail_find", **criteria)
        assert (subjects(found), found["complete"]) == (expected, False)


async def test_a_move_by_an_uncertain_match_is_refused(dovecot, server_searches):
    dovecot.client.add(message())
    async with connect(dovecot.env) as d:
        error = await d.error("mail_move", match={"text": "words"}, destination="trash")
    assert "nothing was moved" in error.text


async def test_a_gmail_message_under_three_labels_is_one_hit_and_one_download(account_at):
    gmail, labelled = account_at("gmail"), message("Labelled")
    for label in ("Archive", "Work", "INBOX"):
        gmail.client.add(labelled, label)
    gmail.client.add(message("Archived"), "Archive")
    async with connect(gmail.env) as d:
        inbox = await d.plain("mail_find", folder="inbox", text="words")
        found = await d.plain("mail_find", text="words")
        assert (subjects(found), found["total"]) == (["Archived", "Labelled"], 2)
        assert found["messages"][1]["id"] == inbox["messages"][0]["id"]
        assert subjects(await d.plain("mail_find", folder="Work")) == ["Labelled"]
        assert sum("BODY.PEEK[1]" in line for line in gmail.commands()) == 2
        await d.confirm("mail_move", ids=[found["messages"][0]["id"]], destination="inbox")
    assert len(gmail.client.messages("Archive")) == 2, "nothing ever leaves All Mail but for trash"


async def test_gmail_without_all_mail_is_incomplete(account_at):
    gmail = account_at("gmail")
    gmail.habits = type("Hiding", (gmail.habits,), {"answer": lambda self, c: self.ask(c)})
    async with connect(gmail.env) as d:
        assert not (await d.plain("mail_find"))["complete"]
        assert (await d.plain("mail_find", folder="inbox"))["complete"]


async def test_throttling_is_waited_out(account_at):
    exchange = account_at("exchange")
    exchange.throttled = 2
    async with connect(exchange.env) as d:
        assert (await d.plain("mail_list_folders"))["count"] == 6
        exchange.throttled = 9
        assert "limiting" in (await d.error("mail_save_folder", name="New")).text


async def test_a_message_limit_is_paged_and_hidden_mail_is_admitted(account_at):
    yahoo = account_at("yahoo")
    yahoo.seed([quick(n, day(n)) for n in range(60)])
    async with connect(yahoo.env) as d:
        found = await d.plain("mail_find", folder="inbox")
        assert (found["total"], found["complete"]) == (60, True)
        yahoo.hidden = 5000
        found = await d.plain("mail_find", folder="inbox")
        assert (found["total"], found["complete"]) == (60, False)


async def test_one_unreadable_message_costs_only_itself(account_at):
    yahoo = account_at("yahoo")
    for subject in ("Before", "Cursed", "After"):
        yahoo.client.add(message(subject))
    yahoo.unreadable = b"Cursed"
    async with connect(yahoo.env) as d:
        found = await d.plain("mail_find")
        assert (subjects(found), found["complete"]) == (["After", "Before"], False)
        yahoo.unreadable = None
        assert (await d.plain("mail_find"))["total"] == 3


def _rewriting(account, pattern, replacement):
    def answer(self, command):
        return [re.sub(pattern, replacement, line) for line in self.ask(command)]

    account.habits = type("Rewriting", (account.habits,), {"answer": answer})


async def test_a_body_that_is_left_out_is_not_taken_for_empty(account_at):
    account = account_at("icloud")
    account.client.add(message())
    _rewriting(account, rb"(?s) BODY\[1\].*", b")\r\n")
    async with connect(account.env) as d:
        assert not (await d.plain("mail_find", text="words"))["complete"]


async def test_a_malformed_structure_falls_back_to_the_message_itself(account_at):
    account = account_at("icloud")
    account.client.add(message(attachments=[("lease.pdf", b"%PDF")]))
    _rewriting(account, rb"BODYSTRUCTURE .* BODY\[HEADER", b'BODYSTRUCTURE ("x") BODY[HEADER')
    async with connect(account.env) as d:
        assert subjects(await d.plain("mail_find", text="words", has_attachment=True)) == ["Hello"]


async def test_a_message_without_a_usable_date_goes_by_its_arrival(imap_account):
    imap_account.client.add(message("Dated", date=day(5)))
    imap_account.client.add(b"Subject: Undated\r\nDate: soon\r\n\r\nHi\r\n", date=day(2))
    async with connect(imap_account.env | {"DAVENPORT_TIMEZONE": "UTC"}) as d:
        found = await d.plain("mail_find")
    assert subjects(found) == ["Dated", "Undated"]
    assert found["messages"][1]["date"] == day(2).isoformat()


def test_roles_come_from_attributes_and_then_from_known_names():
    names = ["INBOX", "INBOX.Éléments envoyés", "Trash", "Deleted Messages", "Work.Junk", "Drafts"]
    listing = [Listed(encode_name(name), ".", frozenset()) for name in names]
    listing.append(Listed(b"Unfinished", ".", frozenset({"drafts"})))
    assert {folder.role: folder.name for folder in classify("", listing) if folder.role} == {
        "inbox": "INBOX",
        "sent": "INBOX.Éléments envoyés",
        "trash": "Deleted Messages",
        "drafts": "Unfinished",
    }


async def test_many_calls_in_many_servers_share_three_connections(dovecot):
    dovecot.client.add(message())
    with dovecot.proxied(latency=0.01) as proxy:
        async with AsyncExitStack() as stack:
            servers = [await stack.enter_async_context(connect(proxy.env)) for _ in range(4)]
            finds = [d.plain("mail_find", folder="inbox") for d in servers for _ in range(4)]
            calls, most = asyncio.gather(*finds), 0
            while not calls.done():
                most = max(most, proxy.still_open)
                await asyncio.sleep(0.005)
            assert all(subjects(found) == ["Hello"] for found in await calls)
    assert most <= 3


async def test_a_server_that_allows_fewer_connections_is_not_a_refused_login(dovecot_poor):
    dovecot_poor.client.add(message())
    with dovecot_poor.proxied(latency=0.01) as proxy:
        async with connect(proxy.env) as d:
            found = await asyncio.gather(*(d.plain("mail_find", folder="inbox") for _ in range(8)))
    assert all(result["complete"] and result["total"] == 1 for result in found)


async def test_a_connection_that_was_dropped_is_replaced(dovecot):
    with dovecot.proxied() as proxy:
        async with connect(proxy.env) as d:
            await d.call("mail_find")
            proxy.cut()
            assert (await d.call("mail_find"))["complete"]


@pytest.mark.parametrize(
    ("given", "port", "tls"),
    [
        ({}, 993, "implicit"),
        ({"port": "143"}, 143, "starttls"),
        ({"tls": "STARTTLS"}, 143, "starttls"),
    ],
)
def test_port_and_tls_imply_each_other(given, port, tls):
    settings = ImapSettings.build({"host": "IMAP.example.com"} | given, str)
    assert (settings.endpoint, settings.tls) == (f"imap.example.com:{port}", tls)


@pytest.mark.parametrize(
    "wrong", [{"tls": "none"}, {"tls": "ssl"}, {"host": "imaps://example.com"}]
)
def test_plaintext_to_another_machine_or_a_typo_stops_start_up(wrong):
    with pytest.raises(ConfigError, match=next(iter(wrong))):
        ImapSettings.build({"host": "imap.example.com"} | wrong, str)


def test_no_package_can_send_mail():
    sources = list(Path(davenport_mail.__file__).parents[3].glob("*/src/**/*.py"))
    assert len(sources) > 100
    for source in sources:
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert "smtp" not in ast.unparse(node).lower().replace("policy import smtp", ""), (
                    source
                )
            elif isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
                assert not re.search(r"EHLO|RCPT TO|MAIL FROM|sendmail", str(node.value)), source
