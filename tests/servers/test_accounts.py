"""The other suites rely on these promises."""

import imaplib
import ssl

from tests.servers.base import HOST
from tests.servers.imap_account import SPECIAL_FOLDERS

MESSAGE = "From: a@example.org\nSubject: Hello\n\nText\n"


def card(uid):
    return f"BEGIN:VCARD\r\nVERSION:3.0\r\nUID:{uid}\r\nFN:Ann\r\nN:;Ann;;;\r\nEND:VCARD\r\n"


def event(*more):
    lines = [
        *("BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:test", "BEGIN:VEVENT", "UID:e", "SUMMARY:Tea"),
        *("DTSTAMP:20270101T000000Z", "DTSTART:20900101T100000Z", "DTEND:20900101T110000Z"),
        *(*more, "END:VEVENT", "END:VCALENDAR", ""),
    ]
    return "\r\n".join(lines)


def test_a_mail_account_starts_empty_and_keeps_what_is_added(imap_account):
    client = imap_account.client
    assert client.folders() == sorted(["INBOX", *SPECIAL_FOLDERS])
    assert client.messages() == []
    uid = client.add(MESSAGE, flags=["\\Flagged"])
    imap_account.seed([MESSAGE] * 3, flags=["\\Seen"])
    imap_account.seed([MESSAGE] * 2, "Reçus")
    first, *seeded = client.messages()
    assert (first.uid, first.flags, first.parsed["Subject"]) == (uid, {"\\Flagged"}, "Hello")
    assert [message.flags for message in seeded] == [{"\\Seen"}] * 3
    assert len(client.messages("Reçus")) == 2


def test_a_dav_account_starts_empty_and_keeps_what_is_added(dav_account):
    client = dav_account.client
    assert client.cards() == client.events() == {}
    client.add_card(card("a"))
    dav_account.seed_cards([card("b"), card("c")])
    client.add_event(event(), work := client.make_calendar("Work"))
    assert len(client.cards()) == 3
    assert client.cards(client.make_book("Club")) == {}
    assert [b"SUMMARY:Tea" in data for data in client.events(work).values()] == [True]


def test_radicale_keeps_a_name_that_is_not_ascii(radicale):
    url = radicale.client.add_card(card("a"), name="é.vcf")
    assert list(radicale.client.cards()) == [url]


def test_scheduling_servers_show_the_mail_that_they_send(cyrus_dav, xandikos_mailing):
    for account in (cyrus_dav, xandikos_mailing):
        assert account.sent() == []
        people = f"ORGANIZER:mailto:{account.address}", "ATTENDEE:mailto:guest@example.org"
        account.client.add_event(event(*people))
        assert ["guest@example.org" in mail for mail in account.sent()] == [True]


def test_dovecot_logs_the_commands_of_an_oauth_session_over_tls(dovecot):
    dovecot.client.add(MESSAGE)
    trust = ssl.create_default_context(cafile=dovecot.server.ca_file)
    with imaplib.IMAP4_SSL(HOST, dovecot.server.tls_port, ssl_context=trust) as imap:
        token = f"user={dovecot.user}\1auth=Bearer {dovecot.password}\1\1"
        imap.authenticate("XOAUTH2", lambda _: token)
        imap.select("INBOX", readonly=True)
        assert dovecot.commands()[-1] == "EXAMINE INBOX"
        assert not any("APPEND" in command for command in dovecot.commands())


def test_the_proxy_counts_pipelined_commands_as_one_round_trip(pymap):
    with pymap.proxied(latency=0.05) as proxy, imaplib.IMAP4(HOST, proxy.port) as imap:
        proxy.reset()
        imap.noop()
        imap.noop()
        assert proxy.round_trips == 2
        proxy.reset()
        imap.send(b"a NOOP\r\n")
        imap.send(b"b NOOP\r\n")
        assert [imap.readline()[:4], imap.readline()[:4]] == [b"a OK", b"b OK"]
        assert (proxy.round_trips, proxy.bytes_up) == (1, 16)


def test_xandikos_forgets_its_last_account(new_account):
    for _ in range(2):
        account = new_account("xandikos")
        assert account.client.children(account.book_home) == [account.book]
        assert account.client.cards() == {}
        account.client.add_card(card("a"))
        account.client.make_book("Club")
