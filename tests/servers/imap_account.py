"""One user of an IMAP server, and a mail program that shares no code with Davenport."""

import re
import socket
from contextlib import suppress
from dataclasses import dataclass
from email import message_from_bytes, policy
from functools import cached_property

from imapclient import IMAPClient

from tests.servers.base import HOST, PASSWORD
from tests.support.proxy import Proxy

SPECIAL_FOLDERS = ("Drafts", "Sent", "Trash", "Junk", "Archive")


def crlf(message):
    """The wire form of bytes, text or an `email` message."""
    data = message.encode() if isinstance(message, str) else bytes(message)
    return re.sub(rb"\r?\n", b"\r\n", data)


@dataclass(frozen=True)
class Stored:
    uid: int
    flags: frozenset[str]
    data: bytes

    @property
    def parsed(self):
        return message_from_bytes(self.data, policy=policy.default)


class MailProgram(IMAPClient):
    """imapclient, plus the two things that most tests want."""

    def add(self, message, folder="INBOX", flags=(), date=None):
        """Append a message, creating its folder if need be, and return its UID."""
        self.ensure_folder(folder)
        answer = self.append(folder, crlf(message), flags, date)
        return int(re.search(rb"APPENDUID \d+ (\d+)", answer)[1])

    def ensure_folder(self, folder):
        if not self.folder_exists(folder):
            self.create_folder(folder)

    def messages(self, folder="INBOX"):
        """What the folder holds, by UID. Looking changes no flag."""
        self.select_folder(folder, readonly=True)
        fetched = self.fetch(self.search(), ["FLAGS", "BODY.PEEK[]"])
        return [
            Stored(
                uid, frozenset(map(bytes.decode, item[b"FLAGS"])) - {"\\Recent"}, item[b"BODY[]"]
            )
            for uid, item in sorted(fetched.items())
        ]

    def folders(self):
        return sorted(name for _, _, name in self.list_folders())


class ImapAccount:
    """Starts with an empty INBOX and empty `SPECIAL_FOLDERS`."""

    password = PASSWORD

    def __init__(self, server, user):
        self.server = server
        self.user = self.address = user
        self.port = server.imap_port

    @property
    def env(self):
        return self.env_at(self.port)

    def env_at(self, port):
        return {
            "IMAP_HOST": HOST,
            "IMAP_PORT": str(port),
            "IMAP_USER": self.user,
            "IMAP_PASSWORD": self.password,
            "IMAP_TLS": "none",
        }

    def proxied(self, latency=0.0):
        return Proxy(self.port, latency, self.env_at)

    @cached_property
    def client(self):
        return self.sign_in(self.user)

    def sign_in(self, user):
        client = MailProgram(HOST, self.port, ssl=False, timeout=60)
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # 40 ms an APPEND.
        client.login(user, self.password)
        return client

    def seed(self, messages, folder="INBOX", flags=()):
        """Store many messages by the server's fastest route."""
        self.client.ensure_folder(folder)
        for message in messages:
            self.client.append(folder, crlf(message), flags)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if "client" in vars(self):
            with suppress(OSError):
                self.client.shutdown()
