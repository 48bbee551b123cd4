"""The mirror's tables.

A message that the server has is first a row of `pending`. Once its header is loaded it is a row
of `messages` instead, and once its text is loaded too it is `indexed`.
"""


def _tally(row: str, step: int) -> str:
    return (
        f"INSERT INTO tallies VALUES ({row}.folder, {row}.deleted, {row}.seen, {row}.flagged,"
        f" {row}.attached, {step}) ON CONFLICT DO UPDATE SET messages = messages + {step};"
    )


SCHEMA = f"""
CREATE TABLE folders (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    wire BLOB NOT NULL UNIQUE,
    uidvalidity INTEGER NOT NULL,
    delimiter TEXT NOT NULL,
    role TEXT NOT NULL,
    view INTEGER NOT NULL,
    -- The server's state when its UIDs and flags were last taken over; see `Mark`.
    uidnext INTEGER NOT NULL DEFAULT 0,
    messages INTEGER NOT NULL DEFAULT 0,
    modseq TEXT NOT NULL DEFAULT '0',
    fingerprint TEXT NOT NULL DEFAULT '',
    -- What it holds is news, and not part of the first fill.
    watched INTEGER NOT NULL
);

CREATE TABLE pending (
    folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    uid INTEGER NOT NULL,
    flags TEXT,
    PRIMARY KEY (folder, uid)
) WITHOUT ROWID;

-- Kept narrow, so that counting and sorting a large mailbox stays within the page cache.
CREATE TABLE messages (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    uid INTEGER NOT NULL,
    date INTEGER NOT NULL,
    -- The same for copies of one message in several folders.
    identity INTEGER NOT NULL,
    -- A hash of the sender's address.
    sender_key INTEGER NOT NULL,
    bulk INTEGER NOT NULL,
    attached INTEGER NOT NULL,
    indexed INTEGER NOT NULL DEFAULT 0,
    seen INTEGER NOT NULL,
    flagged INTEGER NOT NULL,
    answered INTEGER NOT NULL,
    draft INTEGER NOT NULL,
    deleted INTEGER NOT NULL,
    keywords TEXT NOT NULL,
    UNIQUE (folder, uid)
);
CREATE INDEX by_date ON messages (date, identity, folder, deleted, seen, flagged, attached);
CREATE INDEX by_sender ON messages (sender_key, date, folder, deleted, seen, bulk);
CREATE INDEX unindexed ON messages (folder, uid) WHERE NOT indexed;

-- So that the total of a plain listing costs nothing.
CREATE TABLE tallies (
    folder INTEGER NOT NULL,
    deleted INTEGER NOT NULL,
    seen INTEGER NOT NULL,
    flagged INTEGER NOT NULL,
    attached INTEGER NOT NULL,
    messages INTEGER NOT NULL,
    PRIMARY KEY (folder, deleted, seen, flagged, attached)
) WITHOUT ROWID;
CREATE TRIGGER tally_new AFTER INSERT ON messages BEGIN {_tally("new", 1)} END;
CREATE TRIGGER tally_gone AFTER DELETE ON messages BEGIN {_tally("old", -1)} END;
CREATE TRIGGER tally_flags AFTER UPDATE OF deleted, seen, flagged ON messages BEGIN
    {_tally("old", -1)} {_tally("new", 1)}
END;

CREATE TABLE headers (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    subject TEXT NOT NULL,
    sender TEXT NOT NULL,
    sender_address TEXT NOT NULL,
    -- JSON: [name, address] for each of To, Cc and Bcc.
    recipients TEXT NOT NULL,
    message_id TEXT NOT NULL,
    -- The first of its references, or else its own Message-ID.
    thread TEXT NOT NULL,
    -- Separated by spaces, the parent last.
    refs TEXT NOT NULL,
    layout TEXT NOT NULL
);
CREATE INDEX by_message_id ON headers (message_id);
CREATE INDEX by_thread ON headers (thread);

CREATE TABLE texts (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    body TEXT NOT NULL
);

-- With positions, the index alone proves a substring, so a total never reads the texts.
CREATE VIRTUAL TABLE header_index USING fts5 (
    subject, sender, recipients, files,
    content = '', contentless_delete = 1, tokenize = 'trigram case_sensitive 1'
);
CREATE VIRTUAL TABLE text_index USING fts5 (
    body, content = '', contentless_delete = 1, tokenize = 'trigram case_sensitive 1'
);
-- A segment for each batch, merged less often: merging is much of what a fill costs.
INSERT INTO text_index (text_index, rank)
VALUES ('hashsize', 8388608), ('automerge', 16), ('crisismerge', 32);
INSERT INTO header_index (header_index, rank) VALUES ('automerge', 16), ('crisismerge', 32);
CREATE VIRTUAL TABLE header_index_terms USING fts5vocab (header_index, instance);
CREATE VIRTUAL TABLE text_index_terms USING fts5vocab (text_index, instance);
CREATE TRIGGER unindex AFTER DELETE ON messages BEGIN
    DELETE FROM header_index WHERE rowid = old.row;
    DELETE FROM text_index WHERE rowid = old.row AND old.indexed;
END;

-- What happened on the server, in the order in which it was noticed.
CREATE TABLE events (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    change TEXT NOT NULL,
    wire BLOB NOT NULL,
    uidvalidity INTEGER NOT NULL,
    delimiter TEXT NOT NULL,
    role TEXT NOT NULL,
    uid INTEGER NOT NULL
);

CREATE TABLE notes (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
"""
