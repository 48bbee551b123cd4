"""Ids, cursors and markers, which come back from a model that may have altered them."""

import base64
import json
from contextlib import closing, suppress

import sqlcipher3

from davenport import InvalidInput, NotFound, Paging, digest, topics
from davenport.opaque import pack, unpack
from davenport_calendar.refs import Ref
from davenport_dav import change_log, hrefs
from davenport_dav.ids import ID_LENGTH, collection_id, collection_of, item_id
from davenport_mail.folders import Folder
from davenport_mail.ids import Place, owner, split_id
from davenport_mail.imap.uids import uid_ranges, uid_set
from tests.fuzz.targets import storable

INBOX = Folder("account", b"INBOX", 7)
SEEDS = [
    *(text.encode() for text in (f"{INBOX.prefix}42", pack(["ann", 3], "query"))),
    *(b"abcdefghijklm2-ibwzqkxc", b'"ann",3,null,1.5', b"gen1", b"gen-1.3.1", b"gen0.3.2"),
    b"https://example.org/dav/caf%C3%A9/a%20b.vcf",
]
WORDS = [
    *b'- . / .. %2e %2F %5c \\ ? # [ ] { } : " , \\ud800 NaN Infinity 1e999 4294967296'.split(),
    *(b"9" * 19, b"z" * 9, "²".encode(), "٣".encode()),
]


def check(data):
    text = data.decode(errors="replace")
    check_ids(text)
    check_href(text)
    check_cursor(text, data)
    check_position(text)
    uids = {byte * 3 // 2 + 1 for byte in data[:40]}
    assert {uid for each in uid_ranges(uid_set(uids | {1}).encode()) for uid in each} == uids | {1}


def check_ids(text):
    if (parts := split_id(text)) and (folder := owner([INBOX], parts[0])):
        assert Place(folder, parts[1]).id == text
    with suppress(NotFound):
        ref = Ref.parse(text)
        storable(ref.item, ref.nth, ref.slot)
        assert Ref.parse(str(ref)) == ref


def check_href(text):
    collection = collection_id("account", text)
    if name := hrefs.member_name(text):
        assert not set(name) & set("/?#")
        assert ".." not in hrefs.path_of(f"/book/{name}").split("/")
        id = item_id(collection, name)
        assert (len(id), collection_of(id)) == (ID_LENGTH, collection)


def check_cursor(text, data):
    word = pack([text, len(data), None], "query")
    assert word.isascii()
    assert unpack(word, "query") == [text, len(data), None]
    # The check is no secret, so anything can stand behind a right one.
    body = base64.urlsafe_b64encode(data).decode().rstrip("=")
    for cursor in (text, digest("query", text, length=4) + text, signed(body)):
        with suppress(InvalidInput):
            after = Paging.resume(None, cursor, "query").after
            assert all(isinstance(part, str | int | float | None) for part in after)
            storable(after)
            json.dumps(after, allow_nan=False)


def signed(body):
    return digest("query", body, length=4) + body


def check_position(text):
    if not text.startswith("gen"):
        return
    with closing(sqlcipher3.connect(":memory:")) as db:
        db.executescript(f"{change_log.SCHEMA} CREATE TABLE dav_items (row, id, etag);")
        change_log.record(db, [(f"books{name}", "added") for name in "abc"])
        position = text
        for _ in range(6):  # Following a feed always comes to an end.
            since = topics.Since(position, 1)
            feed = change_log.feed(db, "gen", since, ["books"], lambda *_: {}, everything=False)
            position = feed.position
        assert (position, feed.more) == ("gen3", False)
