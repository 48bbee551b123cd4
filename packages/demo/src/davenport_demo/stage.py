"""Starts the servers, puts the week on them, and says how Davenport reaches them."""

import imaplib
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

from tzlocal import get_localzone_name

from davenport.config.general import GeneralSettings
from davenport_demo.servers import LOOPBACK
from davenport_demo.servers.dav import add_collection, add_dav_user, serve_dav
from davenport_demo.servers.imap import serve_imap
from davenport_demo.vault import VaultServer
from davenport_demo.week import agenda, logins, mailbox, people
from davenport_demo.week.clock import Clock

Settings = dict[str, str]

_USER = people.NORA.email


@contextmanager
def stage() -> Iterator[Settings]:
    """Everything, Davenport's own files included, lives in a folder that goes at the end."""
    zone = _zone()
    clock = Clock(datetime.now(ZoneInfo(zone)).replace(microsecond=0))
    password = secrets.token_urlsafe()
    with (
        TemporaryDirectory(prefix="davenport-demo-", ignore_cleanup_errors=True) as folder,
        _mail(clock, password) as mail,
        _dav(clock, password, Path(folder, "dav")) as dav,
        _vault(clock) as vault,
    ):
        yield {
            **mail,
            **dav,
            **vault,
            "DAVENPORT_HOME": str(Path(folder, "home")),
            "DAVENPORT_KEY": secrets.token_urlsafe(),
            "DAVENPORT_EMAIL": _USER,
            "DAVENPORT_TIMEZONE": zone,
        }


def _zone() -> str:
    """The user's own, so that the demo's today is theirs."""
    chosen = {"timezone": os.environ.get("DAVENPORT_TIMEZONE", "").strip() or None}
    settings = GeneralSettings.build(chosen, lambda _: "DAVENPORT_TIMEZONE")
    return settings.timezone or get_localzone_name() or "UTC"


@contextmanager
def _mail(clock: Clock, password: str) -> Iterator[Settings]:
    with serve_imap() as server:
        server.add_user(_USER, password)
        with imaplib.IMAP4(LOOPBACK, server.port) as imap:
            # imaplib ends an APPEND with a second small write, which would wait 40 ms for an ACK.
            imap.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            imap.login(_USER, password)
            for folder in mailbox.FOLDERS:
                imap.create(folder)
            for letter in mailbox.letters(clock):
                received = imaplib.Time2Internaldate(letter.date)
                imap.append(letter.folder, letter.flags, received, bytes(letter))
        yield {
            "IMAP_HOST": LOOPBACK,
            "IMAP_PORT": str(server.port),
            "IMAP_USER": _USER,
            "IMAP_PASSWORD": password,
            "IMAP_TLS": "none",
        }


@contextmanager
def _dav(clock: Clock, password: str, folder: Path) -> Iterator[Settings]:
    for name, kind, items in (
        ("Contacts", "VADDRESSBOOK", people.cards(clock)),
        ("Work", "VCALENDAR", agenda.work(clock)),
        ("Personal", "VCALENDAR", agenda.personal(clock)),
    ):
        properties = {"tag": kind, "D:displayname": name}
        add_collection(folder, f"{_USER}/{name.lower()}", properties, items)
    add_dav_user(folder, _USER, password)
    with serve_dav(folder) as port:
        login = {"URL": f"http://{LOOPBACK}:{port}/", "USERNAME": _USER, "PASSWORD": password}
        yield {
            f"{service}_{name}": value
            for service in ("CARDDAV", "CALDAV")
            for name, value in login.items()
        }


@contextmanager
def _vault(clock: Clock) -> Iterator[Settings]:
    with VaultServer() as server:
        user = server.add_user("nora")
        folders = {name: user.add_folder(name) for name in logins.FOLDERS}
        for login in logins.LOGINS:
            user.add_password(
                login.label,
                login.password,
                username=login.username,
                url=login.url,
                folder=folders[login.folder],
                edited=int(clock.at(-login.age_in_days, 12).timestamp()),
            )
        server.breach(logins.BREACHED)
        yield server.environment(user)
