"""Xandikos. It has one user and no login, so `account()` wipes what the last one left."""

import shutil
import sys
from contextlib import suppress

from tests.servers.base import DOMAIN, HOST, Server, free_ports
from tests.servers.dav_account import DavAccount

_ADDRESS = f"alice@{DOMAIN}"


class Xandikos(Server):
    name = "xandikos"

    def start(self):
        [self.dav_port] = free_ports(1)
        self.outbox = self.folder / "out"
        self.launch(
            *(sys.executable, "-m", "xandikos", "serve", "-d", "data", "--state-dir", "state"),
            *("--defaults", "--no-detect-systemd", "-l", HOST, "-p", self.dav_port),
            *self.options(),
            ports=[self.dav_port],
            env={"EMAIL": _ADDRESS},
        )

    def options(self):
        return ()

    def account(self):
        with suppress(FileNotFoundError):
            shutil.rmtree(self.outbox)
        self.outbox.mkdir()
        account = XandikosAccount(self, "alice", _ADDRESS, "/user/contacts/", "/user/calendars/")
        for home in (account.book_home, account.calendar_home):
            for collection in account.client.children(home):
                account.client.remove(collection)
        return account.furnish()


class MailingXandikos(Xandikos):
    """Mails attendees by itself, whatever the client asks."""

    name = "xandikos-mailing"

    def options(self):
        stub = self.write("sendmail", '#!/bin/sh\ncat > "$(mktemp "${0%/*}/out/XXXXXX")"\n', 0o755)
        return "--imip-send", "sendmail", "--sendmail-binary", stub, "--smtp-from", f"dav@{DOMAIN}"


class XandikosAccount(DavAccount):
    def sent(self):
        files = sorted(self.server.outbox.iterdir(), key=lambda file: file.stat().st_mtime_ns)
        return [file.read_text() for file in files]
