"""Stand-ins for hosted providers: Dovecot behind a relay that adds their documented habits.

None was compared with the live service. Each offers only the capabilities reported for it, and
notes any command that needs another in `account.trespasses`.
"""

import re
import socket
import socketserver
import threading
import zlib
from contextlib import contextmanager, suppress

from tests.servers.base import HOST

_LITERAL = re.compile(rb"\{(\d+)(\+?)\}\r\n\Z")
_NEEDS = {
    rb"^UID MOVE": b"MOVE",
    rb"^UID EXPUNGE": b"UIDPLUS",
    rb"^UNSELECT": b"UNSELECT",
    rb"^NAMESPACE": b"NAMESPACE",
    rb"^UID SEARCH RETURN": b"ESEARCH",
    rb"^LIST .* RETURN": b"LIST-EXTENDED",
    rb"^(?!APPEND).*(MODSEQ|CHANGEDSINCE|CONDSTORE)": b"CONDSTORE",
    rb"^ENABLE|VANISHED\)": b"QRESYNC",
    rb"X-GM-": b"X-GM-EXT-1",
    rb"\{\d+\+\}\r\n": b"LITERAL[+-]",
    rb"^(EXPUNGE|CLOSE|FETCH|STORE|COPY|MOVE)": b"never",
}


class Habits:
    """One for each connection. `answer` gives the untagged responses, and then the status."""

    before_login = b"IMAP4rev1 AUTH=PLAIN"
    capabilities = b"IMAP4rev1"
    marks_folders = True
    names = ()
    """Pairs of Dovecot's name for a folder and the provider's."""

    def __init__(self, account, ask):
        self.account = account
        self.ask = ask

    def answer(self, command):
        return self.ask(command)


class ICloud(Habits):
    """No MOVE and no SPECIAL-USE; its own folder names; no body for the item RFC822."""

    capabilities = b"IMAP4rev1 UIDPLUS CONDSTORE ENABLE QRESYNC ESEARCH UNSELECT NAMESPACE ID"
    marks_folders = False
    names = ((b"Trash", b"Deleted Messages"), (b"Sent", b"Sent Messages"))

    def answer(self, command):
        return self.ask(re.sub(rb" RFC822(?=[ )])", b"", command))


class Gmail(Habits):
    """Translated names below [Gmail], one X-GM-MSGID under all labels, no quoted 8-bit text."""

    capabilities = (
        b"IMAP4rev1 UNSELECT NAMESPACE ID X-GM-EXT-1 UIDPLUS MOVE CONDSTORE ESEARCH LITERAL-"
    )
    names = (
        (b"Archive", b"[Gmail]/Alle Nachrichten"),
        (b"Trash", b"[Gmail]/Papierkorb"),
        (b"Sent", b"[Gmail]/Gesendet"),
        (b"Drafts", b"[Gmail]/Entw&APw-rfe"),
        (b"Junk", b"[Gmail]/Spam"),
    )

    def answer(self, command):
        if not command.partition(b"\r\n")[0].isascii():
            return [b"BAD Could not parse command"]
        *responses, status = self.ask(command.replace(b" X-GM-MSGID", b""))
        if command.startswith(b"LIST"):
            responses = [line.replace(b"\\Archive", b"\\All") for line in responses]
            responses.append(b'* LIST (\\HasChildren \\Noselect) "/" "[Gmail]"\r\n')
        if b"X-GM-MSGID" in command:
            responses = list(map(self._with_id, responses))
        return [*responses, status]

    def _with_id(self, response):
        if not (id := re.search(rb"(?im)^Message-ID: (.*)", response)):
            return response
        return response.replace(b"(", b"(X-GM-MSGID %d " % (2**63 + zlib.crc32(id[1])), 1)


class Exchange(Habits):
    """ASCII-only SEARCH, throttling as BAD, and the UID after a message's literals."""

    capabilities = b"IMAP4 IMAP4rev1 UIDPLUS MOVE ID UNSELECT CHILDREN NAMESPACE LITERAL+"
    marks_folders = False
    names = ((b"Trash", b"Deleted Items"), (b"Sent", b"Sent Items"), (b"Junk", b"Junk Email"))

    def answer(self, command):
        if command.startswith(b"UID SEARCH") and b"CHARSET" in command:
            return [b"NO [BADCHARSET (US-ASCII)] The specified charset is not supported."]
        if command.startswith(b"LIST") and self.account.throttled:
            self.account.throttled -= 1
            return [b"BAD Request is throttled. Suggested Backoff Time: 20 milliseconds"]
        moved = (rb"(?s)\A(\* \d+ FETCH \()(UID \d+) (.*)\)\r\n\Z", rb"\1\3 \2)\r\n")
        return [re.sub(*moved, response) for response in self.ask(command)]


class Yahoo(Habits):
    """Stops at its MESSAGELIMIT, counts more mail than it shows, and fails on single messages."""

    limit = 25
    capabilities = b"IMAP4rev1 ID MOVE NAMESPACE UIDPLUS LITERAL+ UNSELECT UIDONLY MESSAGELIMIT=25"
    names = ((b"Junk", b"Bulk"), (b"Drafts", b"Draft"))

    def answer(self, command):
        *responses, status = self.ask(command)
        if command.startswith(b"STATUS"):
            responses = [re.sub(rb"(?<=MESSAGES )\d+", self._more, line) for line in responses]
        elif command.startswith(b"UID FETCH 1:") and command.endswith(b"(UID FLAGS)"):
            if len(responses) > self.limit:
                responses = responses[-self.limit :]
                last = re.search(rb"UID (\d+)", responses[0])[1]
                status = b"OK [MESSAGELIMIT %d %s] Partly done" % (self.limit, last)
        elif command.startswith(b"UID FETCH") and self.account.unreadable:
            for position, response in enumerate(responses):
                if self.account.unreadable in response:
                    return [*responses[:position], b"NO [UNAVAILABLE] UID FETCH Server error"]
        return [*responses, status]

    def _more(self, shown):
        return b"%d" % (int(shown[0]) + self.account.hidden)


class NetEase(Habits):
    """163: no folder opens before ID, FROM fails, and (as at QQ) SUBJECT matches everything."""

    capabilities = b"IMAP4rev1 ID UIDPLUS LITERAL+"
    marks_folders = False
    names = (
        (b"Trash", b"&XfJSIJZk-"),
        (b"Sent", b"&XfJT0ZAB-"),
        (b"Drafts", b"&g0l6P3ux-"),
        (b"Junk", b"&V4NXPpCuTvY-"),
    )
    introduced = False

    def answer(self, command):
        self.introduced |= command.startswith(b'ID ("name" "')
        if command.startswith((b"SELECT", b"EXAMINE")) and not self.introduced:
            return [b"NO SELECT Unsafe Login. Please contact us for help"]
        if command.startswith(b"UID SEARCH"):
            if b" FROM " in command:
                return [b"BAD Parse command error"]
            if not command.isascii() and b"CHARSET" not in command:
                return [b"BAD Parse command error"]
            command = re.sub(rb'SUBJECT "[^"]*"', b"ALL", command)
        return self.ask(command)


class Plain(Habits):
    """RFC 3501 and no more: unlike masked Dovecot, it never tells where a message went."""

    marks_folders = False

    def answer(self, command):
        return [re.sub(rb"\[(COPY|APPEND)UID [^]]*\] ", b"", line) for line in self.ask(command)]


PROVIDERS = {
    "icloud": ICloud,
    "gmail": Gmail,
    "exchange": Exchange,
    "yahoo": Yahoo,
    "163": NetEase,
    "plain": Plain,
}


class _Relay(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        account = self.server.account
        self.habits = account.habits(account, self._ask)
        self.offered = self.habits.before_login
        with suppress(OSError, EOFError), socket.create_connection(self.server.dovecot) as link:
            self.link, self.from_dovecot = link, link.makefile("rb")
            self.from_dovecot.readline()
            self.wfile.write(b"* OK Ready\r\n")
            while True:
                tag, _, command = _read(self.rfile, self.wfile)[:-2].partition(b" ")
                *responses, status = self._answer(account, command)
                self.wfile.write(b"".join([*responses, tag, b" ", status.rstrip(), b"\r\n"]))

    def _answer(self, account, command):
        if command == b"CAPABILITY":
            return [b"* CAPABILITY %s\r\n" % self.offered, b"OK"]
        for pattern, needed in _NEEDS.items():
            if re.search(pattern, command) and not re.search(needed, self.offered):
                account.trespasses.append(command)
                return [b"BAD Unknown command"]
        *responses, status = self.habits.answer(command)
        if command.startswith(b"LOGIN") and status.startswith(b"OK"):
            self.offered = self.habits.capabilities
            return [b"OK LOGIN completed"]
        if account.lose_answer_to and command.startswith(account.lose_answer_to):
            account.lose_answer_to = None
            raise EOFError
        return [*map(self._as_provider, responses), status]

    def _ask(self, command):
        for ours, theirs in self.habits.names:
            command = command.replace(b'"%s"' % theirs, b'"%s"' % ours)
        self.link.sendall(b"a %s\r\n" % re.sub(rb"(\{\d+)\}\r\n", rb"\1+}\r\n", command))
        responses = []
        while not (response := _read(self.from_dovecot)).startswith(b"a "):
            responses.append(response)
        return [*responses, response[2:]]

    def _as_provider(self, response):
        if response.startswith((b"* LIST", b"* STATUS")):
            for ours, theirs in self.habits.names:
                response = re.sub(rb"(?<= )%s(?=\r| \()" % ours, b'"%s"' % theirs, response)
            if not self.habits.marks_folders:
                response = re.sub(rb" ?\\(Sent|Trash|Junk|Drafts|Archive)", b"", response)
        return response


def _read(stream, go_ahead=None):
    """One command or response, with its literals."""
    data = b""
    while line := stream.readline():
        data += line
        if not (literal := _LITERAL.search(line)):
            return data
        if go_ahead and not literal[2]:
            go_ahead.write(b"+ Go ahead\r\n")
        data += stream.read(int(literal[1]))
    raise EOFError


@contextmanager
def acting_as(name, account):
    """A Dovecot account whose `env` leads through the relay. Its `client` does not."""
    account.habits, account.trespasses = PROVIDERS[name], []
    account.throttled = account.hidden = 0
    account.unreadable = account.lose_answer_to = None
    _ = account.client  # Signs in while the port is still Dovecot's.
    with socketserver.ThreadingTCPServer((HOST, 0), _Relay) as server:
        server.daemon_threads = True
        server.account, server.dovecot = account, (HOST, account.port)
        account.port = server.server_address[1]
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield account
        finally:
            server.shutdown()
    assert account.trespasses == []
