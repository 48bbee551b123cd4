"""The tables, and how a card is filed in them."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from davenport_contacts.model import Day, Detail, Summary
from davenport_contacts.search.keys import Key, keys_of
from davenport_contacts.search.tokens import FIELDS, PUNCTUATION, tokens_of
from davenport_contacts.search.words import plain
from davenport_contacts.vcard.groups import STANDARD, conventions_of, members_of
from davenport_contacts.vcard.properties import card_in, version_of
from davenport_contacts.vcard.reading import read_searchable, shortened
from davenport_dav.components import Component
from davenport_dav.lines import Line
from davenport_dav.store import Index

if TYPE_CHECKING:
    from davenport import Database

DETAILS_IN_SUMMARY = 3
SEARCHED_BYTES = 100_000
"""Of each property of a card. Filing text takes thirty times its size in memory."""
_SORT_CHARACTERS = 24
_LAST = "\U0010ffff"

# `cards` stays narrow, because a common word makes a search sort thousands of its rows.
SCHEMA = f"""
-- Filing 1. Raise the number when cards are filed differently: that rebuilds the mirror.
CREATE TABLE cards (
    item INTEGER PRIMARY KEY REFERENCES dav_items(row) ON DELETE CASCADE,
    sort TEXT NOT NULL,
    members INTEGER,  -- how many, or NULL if it is not a group
    standard INTEGER NOT NULL,  -- a group in vCard 4's convention, or a person in vCard 4
    birthday INTEGER,  -- month * 100 + day
    birth_year INTEGER
);
CREATE INDEX cards_by_sort ON cards (sort, members);
CREATE INDEX cards_by_birthday ON cards (birthday) WHERE birthday IS NOT NULL;
CREATE INDEX groups_by_sort ON cards (sort) WHERE members IS NOT NULL;
CREATE TABLE card_summaries (
    item INTEGER PRIMARY KEY REFERENCES dav_items(row) ON DELETE CASCADE,
    summary TEXT NOT NULL
);
CREATE TABLE card_keys (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    item INTEGER NOT NULL REFERENCES dav_items(row) ON DELETE CASCADE,
    PRIMARY KEY (kind, key, item)
) WITHOUT ROWID;
CREATE INDEX card_keys_by_item ON card_keys (item);
CREATE VIRTUAL TABLE card_tokens USING fts5 (
    {", ".join(FIELDS)},
    content = '', contentless_delete = 1, detail = column, prefix = '1 3',
    tokenize = "ascii tokenchars '{PUNCTUATION}'"
);
CREATE TRIGGER card_removed AFTER DELETE ON cards WHEN old.members IS NULL BEGIN
    DELETE FROM card_tokens WHERE rowid = old.item;
END;
"""


@dataclass(frozen=True, slots=True)
class Filing:
    sort: str
    members: int | None
    standard: bool
    birthday: Day | None
    summary: str
    keys: set[Key]
    tokens: list[str] | None


def prepare(data: bytes) -> Filing:
    card = card_in(data)
    contact = read_searchable(card if len(data) <= SEARCHED_BYTES else _searched(card))
    name, organization = map(shortened, (contact.formatted_name, contact.organization))
    details = [_foremost(details) for details in (contact.emails, contact.phones)]
    return Filing(
        sort=plain(name)[:_SORT_CHARACTERS] or _LAST,
        members=len(members_of(card)) if contact.group else None,
        standard=STANDARD in conventions_of(card)
        or (not contact.group and version_of(card) >= "4"),
        birthday=None if contact.group else contact.birthday,
        summary=json.dumps([name, organization, *details], ensure_ascii=False),
        keys=keys_of(contact),
        tokens=None if contact.group else tokens_of(contact),
    )


def insert(db: Database, row: int, filing: Filing) -> None:
    day = filing.birthday
    birthday = (day.month * 100 + day.day, day.year) if day else (None, None)
    db.execute(
        "INSERT INTO cards VALUES (?, ?, ?, ?, ?, ?)",
        (row, filing.sort, filing.members, filing.standard, *birthday),
    )
    db.execute("INSERT INTO card_summaries VALUES (?, ?)", (row, filing.summary))
    db.executemany("INSERT INTO card_keys VALUES (?, ?, ?)", [(*key, row) for key in filing.keys])
    if filing.tokens:
        db.execute(
            f"INSERT INTO card_tokens (rowid, {', '.join(FIELDS)}) VALUES (?{', ?' * len(FIELDS)})",
            (row, *filing.tokens),
        )


def read_summary(id: str, stored: str, *, group: bool, address_book: str) -> Summary:
    name, organization, *details = json.loads(stored)
    emails, phones = ([Detail(*fields) for fields in each] for each in details)
    return Summary(id, name, organization, emails, phones, group, address_book)


def _searched(card: Component) -> Component:
    lines, used = [], Counter[str]()
    for line in card.lines():
        if (room := SEARCHED_BYTES - used[line.name]) > 0:
            lines.append(line if len(line.raw) <= room else Line(line.raw[:room]))
            used[line.name] += len(line.raw)
    return Component(card.name, tuple(lines))


def _foremost(details: Sequence[Detail]) -> list[tuple[object, ...]]:
    foremost = sorted(details, key=lambda detail: not detail.preferred)[:DETAILS_IN_SUMMARY]
    return [(shortened(each.value), each.types, each.label, each.preferred) for each in foremost]


INDEX = Index(schema=SCHEMA, parse=prepare, insert=insert)
