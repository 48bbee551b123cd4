"""Each fault of aioimaplib as shipped, and the syntax around it."""

import asyncio
import logging
import socket
import ssl
import sys
from base64 import b64encode
from contextlib import asynccontextmanager

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st
from imapclient import imap_utf7

from davenport import Credential, InvalidInput
from davenport_mail.imap import items, login, protocol
from davenport_mail.imap.commands import Atom, command
from davenport_mail.imap.names import decode_name, encode_name
from davenport_mail.imap.protocol import Protocol
from davenport_mail.imap.responses import Framer, ProtocolError, Response
from davenport_mail.imap.uids import uid_ranges, uid_set
from davenport_mail.imap.visits import Visited
from tests.mail.messages import day, message, quick, subjects
from tests.servers.base import HOST
from tests.support.client import connect

pytestmark = pytest.mark.anyio


@asynccontextmanager
async def signed_in(account, bearer=False):
    loop = asyncio.get_running_loop()
    _, connection = await loop.create_connection(Protocol, HOST, account.port)
    try:
        await connection.greeting()
        await login._log_in(connection, Credential(account.user, account.password, bearer))
        yield connection
    finally:
        connection.abort()


@asynccontextmanager
async def played():
    """A connection, and the socket on which the test plays the server."""
    ours, theirs = socket.socketpair()
    with theirs:
        _, connection = await asyncio.get_running_loop().create_connection(Protocol, sock=ours)
        theirs.send(b"* OK\r\n")
        await connection.greeting()
        yield connection, theirs
        connection.abort()


async def test_a_star_inside_data_survives(dovecot):
    dovecot.client.add(message("5 * 3 stars", attachments=[("a * b.txt", b"x")]))
    async with connect(dovecot.env) as d:
        assert subjects(await d.plain("mail_find", text="a * b")) == ["5 * 3 stars"]


async def test_work_grows_in_line_with_the_number_of_responses():
    async def calls(count):
        data = b'* 1 FETCH (UID 1 ENVELOPE (NIL {2}\r\nhi "x"))\r\n' * count
        async with played() as (connection, _):
            counted = []
            sys.setprofile(lambda *_: counted.append(1))
            try:
                connection.data_received(data)
            finally:
                sys.setprofile(None)
            return len(counted)

    assert await calls(4000) < 4.1 * await calls(1000)


async def test_thousands_of_flags_and_concurrent_fetches_arrive_after_examine(dovecot):
    dovecot.seed([quick(n, day(0)) for n in range(2000)])
    async with signed_in(dovecot) as connection:
        fetches = [f"UID FETCH {uids} (FLAGS)" for uids in ("1:2000", "1:700", "701:2000")]
        opened, *replies = await connection.run([*map(command, ["EXAMINE INBOX", *fetches])])
    assert all(reply.ok for reply in replies)
    assert sum(len(reply.of(b"FETCH")) for reply in replies) == 4000
    assert list(Visited(opened, replies).flags) == list(range(1, 2001))


async def test_esearch_vanished_and_sort_get_through(dovecot):
    for name in "bac":
        dovecot.client.add(message(name))
    dovecot.client.select_folder("INBOX")
    async with signed_in(dovecot) as connection:
        await connection.run([command("ENABLE QRESYNC"), command("EXAMINE INBOX")])
        dovecot.client.delete_messages([3])
        dovecot.client.expunge()
        opened, *replies = await connection.run(
            [
                command("EXAMINE INBOX"),
                command("UID FETCH 1:9 (FLAGS) (CHANGEDSINCE 1 VANISHED)"),
                command("UID SEARCH RETURN (ALL) ALL"),
                command("UID SORT (SUBJECT) UTF-8 ALL"),
            ]
        )
    visited = Visited(opened, replies)
    assert (visited.found, visited.vanished) == ({1, 2}, [range(3, 4)])
    assert b"* SORT 2 1" in visited.lines


async def test_any_command_can_carry_quoted_text_and_literals(imap_account):
    imap_account.client.add(message("Grüße"))
    async with signed_in(imap_account) as connection:
        connection.capabilities -= {"LITERAL+", "LITERAL-"}
        _, opened, found = await connection.run(
            [
                command("CREATE", encode_name("My Földer")),
                command("EXAMINE", "INBOX"),
                command("UID SEARCH CHARSET UTF-8 SUBJECT", "Grüße"),
            ]
        )
    assert "My Földer" in imap_account.client.folders()
    assert len(Visited(opened, [found]).found) == 1


@pytest.mark.parametrize("mode", ["implicit", "starttls"])
async def test_tls_is_verified(dovecot, mode):
    env = dovecot.tls_env(mode)
    async with connect({**env, "DAVENPORT_CA_FILE": ""}) as d:
        assert "not trusted" in (await d.error("mail_list_folders")).text
    async with connect(env) as d:
        assert (await d.call("mail_list_folders"))["count"] == 6


async def test_imap_does_not_announce_itself_as_http_after_a_dav_call(dovecot, radicale, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(HOST).configure_cert(tls)
    authority.cert_pem.write_to_path(ca_file := tmp_path / "ca.pem")
    tls.set_alpn_protocols(["http/1.1"])
    announced = []

    def note(_, writer):
        announced.append(writer.get_extra_info("ssl_object").selected_alpn_protocol())
        writer.close()

    async with await asyncio.start_server(note, HOST, ssl=tls) as server:
        port = server.sockets[0].getsockname()[1]
        secured = {"IMAP_TLS": "implicit", "DAVENPORT_CA_FILE": str(ca_file)}
        dav = radicale.env | {"CARDDAV_URL": f"https://{HOST}:{port}/"}
        async with connect(dovecot.env_at(port) | secured | dav) as d:
            await d.error("contacts_list")
            await d.error("mail_list_folders")
    assert (announced[0], announced[-1]) == ("http/1.1", None)


async def test_starttls_comes_before_the_password_or_nothing_does(dovecot, pymap):
    for account, extra in ((dovecot, dovecot.tls_env("starttls")), (pymap, {})):
        with account.proxied() as proxy:
            async with connect(extra | proxy.env | {"IMAP_TLS": "starttls"}) as d:
                result = await d.raw("mail_list_folders")
            assert result.is_error is (account is pymap)
            assert b"STARTTLS" in proxy.sent
            assert account.password.encode() not in proxy.sent


async def test_nothing_that_passes_is_logged(dovecot, caplog):
    caplog.set_level(logging.DEBUG)
    async with signed_in(dovecot, bearer=True) as connection:
        assert (await connection.run([command("EXAMINE INBOX")]))[0].ok
    assert [record for record in caplog.records if "aioimaplib" in record.name] == []
    assert b64encode(f"user={dovecot.user}".encode())[:20].decode() not in caplog.text


async def test_a_refused_token_ends_its_challenge(dovecot):
    dovecot.password = "expired"
    with pytest.raises(login.AuthFailed):
        async with signed_in(dovecot, bearer=True):
            pass


async def test_an_unexpected_tag_fails_the_login_without_quoting_it():
    async with played() as (connection, server):
        server.send(b"X9 OK done\r\n")
        with pytest.raises(ProtocolError) as raised:
            await connection.run([sent := command("LOGIN", "sam", 'se"cret')])
    assert "cret" not in f"{raised.value!r} {sent!r}"


async def test_a_dropped_connection_fails_what_is_pending():
    async with played() as (connection, server):
        asyncio.get_running_loop().call_soon(server.close)
        with pytest.raises(ConnectionError):
            await connection.run([command("UID STORE 1 +FLAGS (x)")])
        assert not connection.is_open


async def test_silence_or_cancellation_ends_the_connection(monkeypatch):
    async with played() as (connection, _):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(connection.run([command("NOOP")]), 0.01)
        assert not connection.is_open
    async with played() as (connection, _):
        monkeypatch.setattr(protocol, "SILENCE_SECONDS", 0.01)
        with pytest.raises(TimeoutError):
            await connection.run([command("NOOP")])
        assert not connection.is_open


def test_a_literal_past_the_limit_is_refused_before_it_arrives():
    with pytest.raises(ProtocolError):
        list(Framer().feed(b"* 1 FETCH (BODY[] {999999999999}\r\n"))


def test_prose_that_ends_like_a_literal_is_not_one():
    assert len(list(Framer().feed(b"* OK see {5}\r\nA1 OK\r\n"))) == 2


def test_deep_nesting_and_odd_atoms_parse():
    deep = b"(" * 50_000 + b")" * 50_000
    line = b"* 1 FETCH (BODYSTRUCTURE %s FLAGS (a[b \\SEEN) BODY[1]<0> \n UID 7)" % deep
    found = items.read_fetches([Response(line, [b")"])])[7]
    assert (found.flags, found.sections) == ({"a[b", items.SEEN}, {"1": b")"})


@given(st.lists(st.binary(max_size=30).filter(lambda data: b"\0" not in data)), st.integers(1, 9))
def test_any_text_stays_one_argument_however_the_stream_is_cut(values, step):
    wire = b"".join(command("X", *values).chunks(b"*", set()))
    framer = Framer()
    (response,) = (r for n in range(0, len(wire), step) for r in framer.feed(wire[n : n + step]))
    assert response.parse() == [b"*", b"X", *values]


def test_syntax_cannot_hold_a_line_end_nor_data_a_nul():
    with pytest.raises(ValueError, match="syntax"):
        Atom("a\r\nb")
    with pytest.raises(ValueError, match="unchanged"):
        items.Item("BODY[]")
    with pytest.raises(InvalidInput):
        command("X", "a\0").chunks(b"A", set())


@given(st.text())
def test_folder_names_are_encoded_as_another_library_does(name):
    assert encode_name(name) == imap_utf7.encode(name)
    assert decode_name(encode_name(name)) == name


@given(st.sets(st.integers(1, 60), min_size=1))
def test_uid_sets_read_back(uids):
    assert {uid for span in uid_ranges(uid_set(uids).encode()) for uid in span} == uids
