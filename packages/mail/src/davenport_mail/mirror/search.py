"""Which of the mirrored messages meet the criteria, newest first."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import TYPE_CHECKING, NamedTuple

from davenport import instant
from davenport_mail.criteria import Criteria, searchable
from davenport_mail.mirror.scope import Scope
from davenport_mail.mirror.substrings import rows_with

if TYPE_CHECKING:
    from davenport import Database

_COLUMNS = {"from": "sender", "to": "recipients", "subject": "subject"}


class Key(NamedTuple):
    """Ascends as messages get older, and is the same in every mirror."""

    minus_date: int
    minus_uid: int
    prefix: str


@dataclass(frozen=True)
class Hit:
    row: int
    key: Key


@dataclass(frozen=True)
class Hits:
    first: Sequence[Hit]
    total: int


def search(
    db: Database, scope: Scope, criteria: Criteria, zone: tzinfo, after: Key | None, limit: int
) -> Hits:
    if not scope.folders:
        return Hits([], 0)
    meets, parameters = _meeting(criteria, zone)
    prefixes = " ".join(f"WHEN {folder.row} THEN '{folder.prefix}'" for folder in scope.folders)
    key = f"-date, -uid, CASE folder {prefixes} END"
    later = f"WHERE date <= ? AND ({key}) > (?, ?, ?)" if after else ""
    source = "messages m" if criteria.words else "messages m INDEXED BY by_date"
    hits = f"SELECT row, date, uid, folder FROM {source} WHERE {scope.sql}{meets}"
    page = f"SELECT row, {key} FROM hits {later} ORDER BY date DESC, uid DESC, 4 LIMIT ?"
    paged = (*parameters, *((-after.minus_date, *after) if after else ()), limit)
    if criteria.words:  # Matching them is the dear part, so the page and the total share it.
        (total, *_), *rows = db.execute(
            f"WITH hits AS MATERIALIZED ({hits})"
            f" SELECT count(*), 0, 0, '' FROM hits UNION ALL SELECT * FROM ({page})",
            paged,
        )
    else:
        (total,) = db.execute(_counting(scope, criteria, meets), parameters).fetchone()
        rows = db.execute(f"WITH hits AS ({hits}) {page}", paged).fetchall() if total else []
    return Hits([Hit(row, Key(*key)) for row, *key in rows], total)


def matching_rows(db: Database, scope: Scope, criteria: Criteria, zone: tzinfo) -> list[int]:
    """All of them, in no order."""
    meets, parameters = _meeting(criteria, zone)
    query = f"SELECT json_group_array(row) FROM messages m WHERE {scope.sql}{meets}"
    return list(json.loads(db.execute(query, parameters).fetchone()[0]))


def _meeting(criteria: Criteria, zone: tzinfo) -> tuple[str, list[object]]:
    """What follows a scope's condition, and its parameters."""
    conditions = list(_conditions(criteria, zone))
    parameters = [value for _, values in conditions for value in values]
    return "".join(f" AND {sql}" for sql, _ in conditions), parameters


def _counting(scope: Scope, criteria: Criteria, meets: str) -> str:
    where = f"WHERE {scope.sql_with_copies}{meets}"
    if scope.has_copies:
        return f"SELECT count(*) FROM (SELECT DISTINCT date, identity FROM messages m {where})"
    if criteria.since or criteria.before:
        return f"SELECT count(*) FROM messages m {where}"
    return f"SELECT coalesce(sum(messages), 0) FROM tallies m {where}"


def _conditions(criteria: Criteria, zone: tzinfo) -> Iterator[tuple[str, Sequence[object]]]:
    for field, words in criteria.words.items():
        needle = searchable(words)
        selects = [rows_with(needle, "header_index", _COLUMNS.get(field, ""))]
        if field == "text":
            selects.append(rows_with(needle, "text_index"))
        union = " UNION ALL ".join(sql for sql, _ in selects)
        yield f"m.row IN ({union})", [value for _, values in selects for value in values]
    for comparison, moment in ((">=", criteria.since), ("<", criteria.before)):
        if moment:
            yield f"m.date {comparison} ?", [math.ceil(instant(moment, zone).timestamp())]
    for test, wanted in (
        ("m.seen != ?", criteria.unread),
        ("m.flagged = ?", criteria.flagged),
        ("m.attached = ?", criteria.has_attachment),
    ):
        if wanted is not None:
            yield test, [wanted]
