"""The mirror against a model of the server, its fill, and `changes_since`."""

import asyncio
import random
from dataclasses import dataclass, field

import pytest

from davenport_mail.mirror import events
from davenport_mail.sync import fill
from tests.mail.messages import day, message, quick
from tests.support.client import connect
from tests.support.syncing import sync

pytestmark = pytest.mark.anyio

SEEN, FLAGGED, DELETED = "\\Seen", "\\Flagged", "\\Deleted"


@dataclass
class OtherProgram:
    """Changes the account at random."""

    client: object
    chance: random.Random
    folders: list = field(default_factory=lambda: ["INBOX", "Archive", "Work"])
    days: list = field(default_factory=lambda: random.Random(0).sample(range(500), 500))

    def act(self):
        folder = self.chance.choice(self.folders)
        self.client.ensure_folder(folder)
        self.client.select_folder(folder)
        uids = self.client.search()
        some = self.chance.sample(uids, min(len(uids), 2))
        action = self.chance.choice(["add"] * 4 + ["flag", "unflag", "move", "delete", "expunge"])
        if action == "add" or not some:
            number = self.days.pop()
            self.client.add(quick(number, day(number), f"token{number % 3}"), folder)
        elif action == "flag":
            self.client.add_flags(some, [self.chance.choice([SEEN, FLAGGED])])
        elif action == "unflag":
            self.client.set_flags(some, [])
        elif action == "move":
            self.client.copy(some, "Archive" if folder == "INBOX" else "INBOX")
            self.client.delete_messages(some)
            self.client.expunge()
        elif action == "delete":
            self.client.delete_messages(some[:1])
        elif folder == self.folders[-1] and self.chance.random() < 0.5:
            self.client.select_folder("INBOX")
            self.client.delete_folder(folder)
            self.folders[-1] += "s"
        else:
            self.client.expunge()

    def truth(self):
        """Newest first: number, folder, unread and flagged."""
        rows = [
            (int(m.parsed["Subject"][5:]), folder, SEEN not in m.flags, FLAGGED in m.flags)
            for folder in self.folders
            if self.client.folder_exists(folder)
            for m in self.client.messages(folder)
            if DELETED not in m.flags
        ]
        return sorted(rows, reverse=True)


def row(found, folder="INBOX"):
    return int(found["subject"][5:]), found.get("folder", folder), found["unread"], found["flagged"]


@pytest.mark.parametrize("server", ["dovecot", "dovecot_poor", "cyrus_imap", "pymap", "gmail"])
async def test_the_mirror_never_differs_from_the_server(account_at, server, monkeypatch):
    monkeypatch.setattr(fill, "HEAD_START_SECONDS", 0)
    account, chance = account_at(server), random.Random(server)
    other = OtherProgram(account.client, chance)
    questions = [
        ({}, lambda number, folder, unread, flagged: True),
        ({"unread": True}, lambda number, folder, unread, flagged: unread),
        ({"flagged": True}, lambda number, folder, unread, flagged: flagged),
        ({"text": "token1"}, lambda number, folder, unread, flagged: number % 3 == 1),
        ({"folder": "inbox"}, lambda number, folder, unread, flagged: folder == "INBOX"),
    ]
    async with connect(account.env) as one, connect(account.env) as two:
        for _ in range(30):
            for _ in range(chance.randint(1, 3)):
                other.act()
            criteria, fits = chance.choice(questions)
            expected = [(n, *facts) for n, at, *facts in other.truth() if fits(n, at, *facts)]
            asking = chance.choice([[one], [two], [one, two]])
            for found in await asyncio.gather(
                *(d.plain("mail_find", limit=200, **criteria) for d in asking)
            ):
                assert [(n, *facts) for n, _, *facts in map(row, found["messages"])] == expected
                assert (found["total"], found.get("gaps")) == (len(expected), None)


async def follow(d, marker, view):
    """Apply every page of changes to `view`, which none may contradict."""
    while True:
        page = await d.plain("changes_since", marker=marker, limit=2)
        assert not page.get("reset")
        for item in page.get("added", []):
            assert item["id"] not in view
        for item in page.get("added", []) + page.get("changed", []):
            view[item["id"]] = row(item)
        for item in page.get("removed", []):
            view.pop(item["id"], None)
        marker = page["marker"]
        if not page.get("more"):
            return marker


@pytest.mark.parametrize("server", ["dovecot", "dovecot_poor"])
async def test_following_changes_reproduces_the_server_across_restarts(account_at, server):
    account, view = account_at(server), {}
    other = OtherProgram(account.client, random.Random(server))
    async with connect(account.env) as d:
        marker = (await d.plain("changes_since"))["marker"]
    for _ in range(3):
        async with connect(account.env) as d:
            for _ in range(5):
                for _ in range(4):
                    other.act()
                await d.call("mail_find")
                other.act()
                marker = await follow(d, marker, view)
                assert sorted(view.values(), reverse=True) == other.truth()


async def test_only_what_happens_after_the_marker_is_news(imap_account):
    other = imap_account.client
    uids = [other.add(message(subject)) for subject in ("Flagged", "Deleted", "Untouched")]
    async with connect(imap_account.env) as d:
        marker = (await d.plain("changes_since"))["marker"]
        ids = {m["subject"]: m["id"] for m in (await d.plain("mail_find"))["messages"]}
        other.add(message("New"))
        other.select_folder("INBOX")
        other.add_flags(uids[:1], [FLAGGED])
        other.delete_messages(uids[1:2])
        news = await d.plain("changes_since", marker=marker)
        assert [item["subject"] for item in news["added"] + news["changed"]] == ["New", "Flagged"]
        assert [item["id"] for item in news["removed"]] == [ids["Deleted"]]
        other.expunge()
        again = await d.plain("changes_since", marker=news["marker"])
    assert not {"added", "changed", "removed"} & again.keys()


async def test_a_marker_that_cannot_be_honoured_resets(dovecot, monkeypatch):
    monkeypatch.setattr(events, "KEPT", 2)
    async with connect(dovecot.env) as d:
        marker = (await d.plain("changes_since"))["marker"]
        dovecot.seed([quick(n, day(n)) for n in range(3)])
        assert (await d.plain("changes_since", marker=marker))["reset"]
        marker = (await d.plain("changes_since"))["marker"]
    async with connect(dovecot.env | {"DAVENPORT_MIRROR": "memory"}) as d:
        assert (await d.plain("changes_since", marker=marker))["reset"]


async def test_changes_stay_inside_the_allow_list(dovecot):
    dovecot.client.add(message("Private"), "Diary")
    async with (
        connect(dovecot.env | {"IMAP_FOLDERS": "inbox"}) as narrow,
        connect(dovecot.env) as d,
    ):
        await d.call("mail_find")
        marker = (await narrow.plain("changes_since"))["marker"]
        dovecot.client.delete_folder("Diary")
        await d.call("mail_find")
        assert "removed" not in await narrow.plain("changes_since", marker=marker)


async def coverage(d):
    (mail,) = (await d.plain("status"))["services"]
    return mail["mirrored"], mail["total"]


async def test_the_first_call_starts_a_fill_that_reaches_every_folder(imap_account, monkeypatch):
    monkeypatch.setattr(fill, "HEAD_START_SECONDS", 0)
    monkeypatch.setattr(fill, "BATCH", 2)
    imap_account.seed([quick(n, day(n)) for n in range(7)])
    imap_account.seed([quick(n, day(n)) for n in range(3)], "Trash")
    async with connect(imap_account.env) as d, asyncio.timeout(30):
        while await coverage(d) != (10, 10):
            await asyncio.sleep(0.05)


async def test_gmail_is_filled_newest_first_within_a_daily_limit_and_resumed(
    account_at, monkeypatch, capsys, no_fill
):
    gmail = account_at("gmail")
    gmail.seed([quick(n, day(n)) for n in range(9)])
    monkeypatch.setattr(fill, "BATCH", 3)
    with monkeypatch.context() as today:
        today.setattr(fill, "GMAIL_DAILY_BYTES", 1)
        with pytest.raises(AssertionError):
            await sync(gmail.env)
    assert "daily limit" in capsys.readouterr().err
    async with connect(gmail.env) as d:
        assert await coverage(d) == (3, 9)
    await sync(gmail.env)
    texts = [line.split()[2] for line in gmail.commands() if "BODY.PEEK[1]" in line]
    assert texts == ["7:9", "4:6", "1:3"]


async def test_the_fill_does_not_open_the_folder_anew_for_each_batch(dovecot, monkeypatch, no_fill):
    monkeypatch.setattr(fill, "BATCH", 1)
    dovecot.seed([quick(n, day(n)) for n in range(20)])
    await sync(dovecot.env)
    assert dovecot.commands().count('EXAMINE "INBOX"') < 5
