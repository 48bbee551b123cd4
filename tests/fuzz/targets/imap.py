"""What an IMAP server sends: the framing, the tokenizer, and all that reads a response."""

from contextlib import suppress
from dataclasses import astuple

from davenport import TooLarge
from davenport_mail.imap import reader
from davenport_mail.imap.commands import command
from davenport_mail.imap.names import decode_name, encode_name
from davenport_mail.imap.responses import Framer, ProtocolError, Reply, Response
from davenport_mail.imap.visits import Visited
from davenport_mail.mime.layout import Layout
from davenport_mail.mime.structure import MalformedStructure, parse_structure
from tests.fuzz.targets import cases, storable

TEXT = b'("text" "plain" ("charset" "utf-8" "format" "flowed") NIL NIL "7bit" 12 1 NIL NIL NIL)'
HTML = b'("text" "html" ("charset" "iso-2022-jp") NIL NIL "quoted-printable" 40 2)'
FILE = (
    b'("image" "png" ("name" "=?utf-8?q?caf=C3=A9?=") "<a>" NIL "base64" 400 NIL '
    b'("attachment" ("filename*0*" "utf-8\'\'%C3%A9" "filename*1" {5}\r\nx.png)) NIL)'
)
SEEDS = [
    b"* OK [UIDVALIDITY 7] x\r\n* OK [UIDNEXT 9]\r\n* 3 EXISTS\r\n* OK [HIGHESTMODSEQ 12] x\r\n",
    b'* LIST (\\HasNoChildren \\Sent) "/" "Entw&APw-rfe"\r\n* LIST () NIL {5}\r\ninbox\r\n',
    b"* STATUS INBOX (MESSAGES 2 UNSEEN 1 UIDNEXT 3 UIDVALIDITY 4 HIGHESTMODSEQ 5)\r\n",
    b'* SEARCH 1 2\r\n* ESEARCH (TAG "a") UID ALL 4:9,12\r\n* VANISHED (EARLIER) 1:3\r\n',
    b"+ go {3}\r\na OK [MESSAGELIMIT 1000 23] done\r\n",
    b'* 1 FETCH (UID 4 FLAGS (\\Seen $A) RFC822.SIZE 9 INTERNALDATE " 7-Jul-1996 02:44:25 -0700" '
    b"X-GM-MSGID 1278455344230334865 BODY[1]<0> ~{2}\r\nhi BODY[HEADER.FIELDS (To)] NIL)\r\n",
    b'* 1 FETCH (UID 1 BODYSTRUCTURE ((%s%s "alternative")%s "mixed" NIL))\r\n'
    % (TEXT, HTML, FILE),
    b'* 1 FETCH (UID 1 BODYSTRUCTURE ((%s%s "related")%s "signed"))\r\n' % (HTML, FILE, TEXT),
    *(b"* 1 FETCH (UID 2 BODY[] {%d}\r\n%s)\r\n" % (len(m), m) for m in cases("m01*")),
]
WORDS = [
    *b'* ( ) " \\ [ ] {0} ~{1} NIL UID FETCH FLAGS BODY[ BODYSTRUCTURE OK ALL 1:4294967295'.split(),
    *b'"message" "rfc822" "multipart" "inline" "name*" utf-7 utf-16 =?utf-7?b? ?= &2AA- &-'.split(),
    *(b"\r\n", b"9" * 19, b"9" * 20, b"9" * 4400, "²".encode(), "٣".encode(), TEXT),
    *(b"31-Dec-9999 23:59:59 -2359", b"01-Jan-0001 00:00:00 +2359"),
]


def check(data):
    with suppress(ProtocolError):
        responses = frame([data])
        step = 1 + sum(data) % 17
        assert frame(data[at : at + step] for at in range(0, len(data), step)) == responses
        read(responses)
    check_text_stays_text(data.replace(b"\0", b"")[:200])


def frame(pieces):
    framer = Framer()
    return [response for piece in pieces for response in framer.feed(piece)]


def read(responses):
    for response in responses:
        assert response.line.count(b"\n") == len(response.literals)
        response.parse()
    reply = Reply(Response(b"a OK done"), responses)
    for status in reader._statuses([reply]).values():
        storable(astuple(status))
    for listed in filter(None, map(reader._listed, reply.of(b"LIST"))):
        storable(decode_name(listed.wire))
    visited = Visited(reply, [reply, *(Reply(last, ()) for last in responses[-1:])])
    storable(astuple(visited.status), visited.stopped_at, list(visited.flags))
    storable([(each.start, each.stop) for each in visited.vanished])
    with suppress(TooLarge):
        storable(max(visited.found, default=0))
    for message in visited.messages.values():
        storable(message.uid, message.size, message.flags, int(message.received.timestamp()))
        assert all(type(each) is bytes for each in message.sections.values())
        with suppress(MalformedStructure):
            layout = parse_structure(message.structure)
            assert Layout.loads(layout.dumps()) == layout
            storable([astuple(part) for part in layout.body + layout.attachments])


def check_text_stays_text(data):
    """Commands and responses spell strings alike, so each side checks the other."""
    (echoed,) = frame(command("ID", data, (data,)).chunks(b"*", set()))
    assert echoed.parse() == [b"*", b"ID", data, [data]]
    name = data.decode(errors="ignore")
    assert decode_name(encode_name(name)) == name
