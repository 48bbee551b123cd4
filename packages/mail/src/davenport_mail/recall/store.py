"""Recall's tables in the mail mirror. Their rows go when their message goes."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

from davenport_mail.mirror.scope import Scope
from davenport_mail.recall import words

if TYPE_CHECKING:
    from davenport import Database

READ_CHARACTERS = 2_000
WORD_CHARACTERS = 20_000

SCHEMA = """
CREATE TABLE recall_stages (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    stage INTEGER NOT NULL
);
CREATE INDEX by_stage ON recall_stages (stage);
CREATE TRIGGER recall_queue AFTER INSERT ON texts BEGIN
    INSERT INTO recall_stages VALUES (new.message, 0);
END;

CREATE VIRTUAL TABLE recall_words USING fts5 (
    subject, body, content = '', contentless_delete = 1, tokenize = 'porter unicode61'
);
CREATE TRIGGER recall_forget AFTER DELETE ON recall_stages WHEN old.stage BEGIN
    DELETE FROM recall_words WHERE rowid = old.message;
END;

CREATE TABLE recall_tokens (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    tokens BLOB NOT NULL
);
-- A better vector takes a new serial, so a process loads only what it has not seen.
CREATE TABLE recall_vectors (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    message INTEGER NOT NULL UNIQUE REFERENCES messages ON DELETE CASCADE,
    fine INTEGER NOT NULL,
    vector BLOB NOT NULL
);
-- One row: whose tokens and vectors these are, and in how many messages each token was met.
CREATE TABLE recall_model (identity TEXT NOT NULL, messages INTEGER NOT NULL, counts BLOB NOT NULL);
"""


class Stage(IntEnum):
    TEXT = 0
    WORDS = 1
    """In the BM25 index."""
    ROUGH = 2
    """It has a vector made by adding up its tokens', which is quick."""
    FINE = 3
    """It has the model's own vector."""


@dataclass(frozen=True)
class Text:
    row: int
    subject: str
    sender: str
    body: str

    @property
    def heading(self) -> str:
        """The subject and the sender's name, by which mail is often remembered."""
        return f"{self.subject} {self.sender.rpartition('<')[0]}"

    @property
    def opening(self) -> str:
        """What the model reads."""
        return f"{self.subject}\n{self.body}"[:READ_CHARACTERS]


@dataclass(frozen=True)
class Rarity:
    messages: int
    counts: bytes


def waiting(db: Database, stage: Stage, limit: int) -> list[Text]:
    """Some of the messages that are ready for this stage."""
    query = "SELECT message FROM recall_stages WHERE stage = ? ORDER BY message LIMIT ?"
    return texts(db, [row for (row,) in db.execute(query, (stage - 1, limit))])


def count(db: Database) -> int:
    return int(db.execute("SELECT count(*) FROM recall_stages").fetchone()[0])


def count_below(db: Database, stage: Stage, most: int = -1) -> int:
    query = "SELECT count(*) FROM (SELECT 1 FROM recall_stages WHERE stage < ? LIMIT ?)"
    return int(db.execute(query, [int(stage), most]).fetchone()[0])


def texts(db: Database, rows: Sequence[int]) -> list[Text]:
    found = db.execute(
        f"SELECT t.message, subject, sender, substr(body, 1, {WORD_CHARACTERS}) FROM json_each(?)"
        " CROSS JOIN texts t ON t.message = value CROSS JOIN headers h ON h.message = value",
        [json.dumps(rows)],
    )
    return [Text(*row) for row in found]


def promote(db: Database, rows: Iterable[int], stage: Stage) -> set[int]:
    """Without those that have gone, or that another process promoted meanwhile."""
    promoted = db.execute(
        "UPDATE recall_stages SET stage = ?1 WHERE message IN (SELECT value FROM json_each(?2))"
        " AND +stage = ?1 - 1 RETURNING message",
        (int(stage), json.dumps(list(rows))),
    )
    return {row for (row,) in promoted}


def add_words(db: Database, batch: Sequence[Text]) -> None:
    new = promote(db, (text.row for text in batch), Stage.WORDS)
    db.executemany(
        "INSERT INTO recall_words (rowid, subject, body) VALUES (?, ?, ?)",
        [
            (t.row, words.indexable(t.heading), words.indexable(t.body))
            for t in batch
            if t.row in new
        ],
    )


def add_tokens(db: Database, tokens: Iterable[tuple[int, bytes]], rarity: Rarity) -> None:
    db.executemany("REPLACE INTO recall_tokens VALUES (?, ?)", tokens)
    db.execute("UPDATE recall_model SET messages = ?, counts = ?", (rarity.messages, rarity.counts))


def add_vectors(db: Database, vectors: Iterable[tuple[int, bytes]], stage: Stage) -> None:
    db.executemany(
        f"REPLACE INTO recall_vectors (message, vector, fine) VALUES (?, ?, {stage is Stage.FINE})",
        vectors,
    )


def rarity(db: Database, model: str) -> Rarity | None:
    """None unless the vectors are this model's."""
    query = "SELECT messages, counts FROM recall_model WHERE identity = ?"
    return Rarity(*row) if (row := db.execute(query, [model]).fetchone()) else None


def adopt(db: Database, model: str) -> None:
    """Drop what another model made."""
    if not rarity(db, model):
        for table in ("recall_model", "recall_tokens", "recall_vectors"):
            db.execute(f"DELETE FROM {table}")
        db.execute("UPDATE recall_stages SET stage = ?1 WHERE stage > ?1", [int(Stage.WORDS)])
        db.execute("INSERT INTO recall_model VALUES (?, 0, x'')", [model])


def vectors_after(db: Database, serial: int, limit: int) -> list[tuple[int, int, int, bytes]]:
    query = "SELECT * FROM recall_vectors WHERE serial > ? ORDER BY serial LIMIT ?"
    return db.execute(query, (serial, limit)).fetchall()


def tokens_of(db: Database, rows: Sequence[int]) -> dict[int, bytes]:
    query = "SELECT message, tokens FROM json_each(?) CROSS JOIN recall_tokens ON message = value"
    return dict(db.execute(query, [json.dumps(rows)]))


def admitted(db: Database, scope: Scope, rows: Sequence[int]) -> list[int]:
    """Those inside the scope, in the same order."""
    query = (
        "SELECT m.row FROM json_each(?) AS wanted CROSS JOIN messages m ON m.row = wanted.value"
        f" WHERE {scope.sql} ORDER BY wanted.key"
    )
    return [row for (row,) in db.execute(query, [json.dumps(rows)])]


def bm25(
    db: Database, terms: Sequence[str], among: Sequence[int] | None, limit: int
) -> dict[int, float]:
    """The best rows and their scores, best first. The subject counts double."""
    if not terms:
        return {}
    within = "" if among is None else "AND +rowid IN (SELECT value FROM json_each(:among))"
    found = db.execute(
        "SELECT rowid, -bm25(recall_words, 2, 1) AS score FROM recall_words"
        f" WHERE recall_words MATCH :terms {within} ORDER BY score DESC, rowid LIMIT :limit",
        {
            "terms": " OR ".join(map(words.phrase, terms)),
            "among": json.dumps(among),
            "limit": limit,
        },
    )
    return dict(found)
