"""The smallest provider that stands on the DAV package: it indexes one title an item."""

import json
import os
from contextlib import asynccontextmanager
from unittest.mock import patch

from davenport import AllowList, Connection, Done, Entry, Provider
from davenport.config.loading import load_config
from davenport.gaps import collect_gaps
from davenport.workspace import Workspace
from davenport_dav import DavSettings
from davenport_dav.calendar_steps import CalendarWriter
from davenport_dav.components import parse
from davenport_dav.connection import connect
from davenport_dav.reversal import reverse
from davenport_dav.service import CALDAV, CARDDAV
from davenport_dav.store import Index
from davenport_dav.writer import Writer

SCHEMA = """
CREATE TABLE titles (
    item INTEGER PRIMARY KEY REFERENCES dav_items (row) ON DELETE CASCADE,
    title TEXT NOT NULL
);
"""


class Settings(DavSettings):
    allow_list_field = "only"
    only: AllowList = None


def card(name, *more, version="3.0", uid=None):
    rows = [f"VERSION:{version}", f"UID:{uid or name}", f"FN:{name}", f"N:{name};;;;", *more]
    return "\r\n".join(["BEGIN:VCARD", *rows, "END:VCARD", ""]).encode()


def event(summary, day="20270301", uid=None):
    return (
        "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Tests//EN\r\nBEGIN:VEVENT\r\n"
        f"UID:{uid or summary}\r\nDTSTAMP:20270101T000000Z\r\nDTSTART:{day}T100000Z\r\n"
        f"DTEND:{day}T110000Z\r\nSUMMARY:{summary}\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
    ).encode()


def title_of(data):
    [item] = parse(data).walk("VCARD", "VEVENT")
    if (title := item.text("FN") or item.text("SUMMARY")) == "Unreadable":
        raise ValueError
    return title


class Titles:
    def __init__(self, account, service):
        self.parsed = []
        self.gaps = []
        index = Index(SCHEMA, self._parse, self._insert)
        writer = CalendarWriter if service is CALDAV else Writer
        self.store, self.writer = connect(account, service, index, writer)

    async def ids(self, **options):
        """Ids by title, from a checked read. What it lacked is then in `gaps`."""

        def query(db, scope):
            sql = f"SELECT title, id FROM titles JOIN dav_items ON item = row WHERE {scope.sql}"
            return dict(db.execute(sql).fetchall())

        with collect_gaps() as self.gaps:
            return await self.store.read(query, **options)

    async def titles(self, **options):
        return sorted(await self.ids(**options))

    async def whole(self, title):
        return await self.store.item((await self.ids())[title], whole=True)

    async def apply(self, *steps):
        """Take the steps as core does, and give their journal entries."""
        records = [json.loads(json.dumps(step.record)) for step in steps]
        entries = []
        for step, record in zip(steps, records, strict=True):
            done = await step.apply(self.writer)
            receipt = json.loads(json.dumps(done.receipt))
            entries.append(Entry(step.account, record, Done(done.ids, receipt)))
        return entries

    async def undo(self, entries):
        return await self.apply(*await reverse(lambda _: self.store, entries))

    def _parse(self, data):
        self.parsed.append(title_of(data))
        return title_of(data)

    def _insert(self, db, row, title):
        db.execute("INSERT INTO titles VALUES (?, ?)", [row, title])


@asynccontextmanager
async def opened(env, service=CARDDAV, **settings):
    """A new process, as far as anything but the files under DAVENPORT_HOME can tell."""
    prefix = f"{service.name.upper()}_"
    provider = Provider(
        service.name, lambda account: Connection(Titles(account, service)), Settings, prefix
    )
    env = env | {prefix + name.upper(): value for name, value in settings.items()}
    with patch.dict(os.environ, env):
        workspace = Workspace(load_config([provider]))
    try:
        yield workspace.link(provider, "default").connection.reader
    finally:
        await workspace.close()


def calendars(env, **settings):
    return opened(env, CALDAV, **settings)
