"""What the mirror knows of people: who writes, who is written to, and under which names."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from davenport_mail.criteria import searchable
from davenport_mail.folders import Folder
from davenport_mail.mime import Address, parse_addresses
from davenport_mail.mirror.scope import Scope
from davenport_mail.mirror.substrings import rows_with
from davenport_mail.results.correspondence import Sender

if TYPE_CHECKING:
    from davenport import Database

SAMPLE = 2_000
"""Questions about people look at this many of the latest messages that bear on them."""


def senders(
    db: Database, scope: Scope, since: int, passed_over: Sequence[Folder]
) -> dict[str, Sender]:
    """Gmail's All Mail has copies of what is passed over, which only the whole scope can tell."""
    others = ",".join(str(folder.row) for folder in passed_over)
    # The index alone gives the counts. With one max(), the bare `row` is that same, latest one.
    rows = db.execute(
        "SELECT sender_address, sender, counts.* FROM (SELECT count(*), sum(NOT seen), sum(bulk),"
        " max(date), m.row FROM messages m INDEXED BY by_sender"
        f" WHERE {scope.sql} AND m.folder NOT IN ({others}) AND date >= ? GROUP BY sender_key)"
        " AS counts CROSS JOIN headers ON message = counts.row WHERE sender_address != ''",
        (since,),
    )
    return {
        address: Sender(sender, count, unread, datetime.fromtimestamp(date, UTC), 2 * bulk > count)
        for address, sender, count, unread, bulk, date, _ in rows
    }


def written_to(db: Database, scope: Scope) -> set[str]:
    """The addresses that the person has lately sent mail to."""
    rows = db.execute(
        "SELECT DISTINCT lower(json_extract(value, '$[1]'))"
        f" FROM ({_sent(scope, 'recipients')}), json_each(recipients)"
    )
    return {address for (address,) in rows}


def sent_as(db: Database, scope: Scope) -> list[Address]:
    """The names and addresses that the person has lately sent mail under, the usual one first."""
    rows = db.execute(
        f"SELECT sender FROM ({_sent(scope, 'sender')}) GROUP BY sender ORDER BY count(*) DESC"
    )
    return [found for (sender,) in rows for found in _address(sender)]


def unread(db: Database, scope: Scope) -> tuple[list[tuple[int, str, bool]], int, int]:
    """Row, sender and flag of the latest unread from people; how many there are; how much bulk."""
    where = f"WHERE m.folder IN ({scope.rows}) AND {scope.sql} AND NOT seen"
    counts = dict(db.execute(f"SELECT bulk, count(*) FROM messages m {where} GROUP BY bulk"))
    rows = db.execute(
        "SELECT row, sender_address, flagged FROM (SELECT row, flagged, date FROM messages m"
        f" {where} AND NOT bulk ORDER BY date DESC LIMIT {SAMPLE})"
        " CROSS JOIN headers ON message = row ORDER BY date DESC"
    )
    return rows.fetchall(), counts.get(0, 0), counts.get(1, 0)


def mentions(db: Database, scope: Scope, needle: str) -> Counter[Address]:
    """How often each sender and recipient occurs in the messages that name the needle."""
    naming = _naming(db, scope, needle, SAMPLE)
    return Counter(person for _, people in naming for person in people if person.address)


def exchanged_with(db: Database, scope: Scope, address: str, limit: int) -> list[int]:
    """The rows of the latest mail from or to exactly this address."""
    naming = _naming(db, scope, f"<{address}>", 4 * limit)  # A name may imitate the address.
    return [row for row, people in naming if address in (each.key for each in people)][:limit]


def _naming(
    db: Database, scope: Scope, needle: str, limit: int
) -> Iterator[tuple[int, list[Address]]]:
    (from_, from_values), (to, to_values) = (
        rows_with(searchable(needle), "header_index", column) for column in ("sender", "recipients")
    )
    rows = db.execute(
        "SELECT row, sender, recipients FROM (SELECT row, date FROM messages m"
        f" WHERE row IN ({from_} UNION {to}) AND {scope.sql} AND NOT draft"
        " ORDER BY date DESC LIMIT ?) CROSS JOIN headers ON message = row ORDER BY date DESC",
        (*from_values, *to_values, limit),
    )
    for row, sender, recipients in rows.fetchall():
        yield row, [*_address(sender), *(Address(*pair) for pair in json.loads(recipients))]


def _sent(scope: Scope, column: str) -> str:
    sent = ",".join(str(folder.row) for folder in scope.folders if folder.role == "sent")
    return (
        f"SELECT {column} FROM messages m CROSS JOIN headers ON message = m.row"
        f" WHERE folder IN ({sent}) AND NOT deleted ORDER BY uid DESC LIMIT {SAMPLE}"
    )


def _address(sender: str) -> Sequence[Address]:
    return parse_addresses(sender)[-1:]
