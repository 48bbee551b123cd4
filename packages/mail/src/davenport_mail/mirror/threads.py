"""Threads: the messages that Message-ID, References and In-Reply-To connect."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from davenport_mail.ids import Place
from davenport_mail.mirror.scope import Scope

if TYPE_CHECKING:
    from davenport import Database

MAX_THREAD = 2_000


class Member(NamedTuple):
    row: int
    folder: int
    uid: int
    date: int
    draft: bool
    bulk: bool
    answered: bool
    sender: str
    recipients: str
    message_id: str
    refs: str

    @property
    def ids(self) -> list[str]:
        return f"{self.refs} {self.message_id}".split()

    @property
    def addressees(self) -> list[str]:
        return [address.lower() for _, address in json.loads(self.recipients)]


_COLUMNS = (
    "m.row, folder, uid, date, draft, bulk, answered, sender_address, recipients, message_id, refs"
)


def member_at(db: Database, scope: Scope, place: Place) -> Member | None:
    row = db.execute(
        f"SELECT {_COLUMNS} FROM messages m CROSS JOIN headers ON message = m.row"
        f" WHERE folder = ? AND uid = ? AND folder IN ({scope.rows})",
        (place.folder.row, place.uid),
    ).fetchone()
    return Member(*row) if row else None


def thread_with(db: Database, scope: Scope, ids: Iterable[str]) -> list[Member]:
    """Whatever these Message-IDs lead to, step by step. It stops soon after MAX_THREAD."""
    members: dict[int, Member] = {}
    asked: set[str] = set()
    new = set(ids)
    while new and len(members) <= MAX_THREAD:
        asked |= new
        rows = db.execute(
            f"SELECT {_COLUMNS} FROM headers CROSS JOIN messages m ON m.row = message"
            " WHERE (message_id IN (SELECT value FROM json_each(?1))"
            f" OR thread IN (SELECT value FROM json_each(?1))) AND {scope.sql} LIMIT ?2",
            (json.dumps(list(new)), MAX_THREAD + 1),
        )
        found = [Member(*row) for row in rows]
        members |= {member.row: member for member in found}
        new = {id for member in found for id in member.ids} - asked
    return list(members.values())


def last_words(db: Database, scope: Scope, since: int) -> list[Member]:
    """The last message of each thread that has moved since then. A draft is no message yet."""
    drafts = ",".join(str(folder.row) for folder in scope.folders if folder.role == "drafts")
    rows = db.execute(
        f"SELECT {_COLUMNS} FROM messages m CROSS JOIN headers ON message = m.row"
        f" WHERE {scope.sql} AND date >= ? AND NOT draft AND folder NOT IN ({drafts})",
        (since,),
    )
    members = [Member(*row) for row in rows]
    # A reply comes after its parent, whatever the two senders' clocks said.
    replied_to = {id for member in members for id in member.refs.split()}

    def lateness(member: Member) -> tuple[bool, int, bool, int]:
        return member.message_id not in replied_to, member.date, member.answered, member.uid

    return [max(thread, key=lateness) for thread in _grouped(members)]


def _grouped(members: Sequence[Member]) -> Iterable[list[Member]]:
    leaders: dict[str, str] = {}

    def leader(id: str) -> str:
        while (above := leaders.setdefault(id, id)) != id:
            leaders[id] = id = leaders[above]
        return id

    chains = [member.ids or [f"row {member.row}"] for member in members]
    for first, *others in chains:
        for id in others:
            leaders[leader(id)] = leader(first)
    threads = defaultdict(list)
    for member, chain in zip(members, chains, strict=True):
        threads[leader(chain[0])].append(member)
    return threads.values()
