"""A whole message: its header, its tree of parts, their encodings and the text of its body."""

from dataclasses import astuple

from davenport_mail.mime.body import body_text
from davenport_mail.mime.cautions import cautions
from davenport_mail.mime.layout import Layout
from davenport_mail.mime.parts import MAX_PARTS
from davenport_mail.mime.quotes import fold_quotes, snippet
from davenport_mail.mime.raw import parse_message
from davenport_mail.mime.replies import described, reply_recipients
from tests.fuzz.targets import cases, storable

SEEDS = [
    *cases("*.eml"),
    b'From: "a\\"b" (c) <@r:d@e.f>, g: h@i.j;\nReply-To: k@l.m\nReferences: <a> <b>\nList-Id: a\n'
    b"Content-Type: text/plain; format=flowed; delsp=yes\n\nHi \nyou\n\nOn Monday, A wrote:\n> b\n",
    b"Content-Type: a/b; name*0*=utf-8''%C3%A9; name*1=b\nContent-Transfer-Encoding: x-uue\n\n"
    b"begin 644 a\n#86)C\n`\nend\n",
    b"Subject: =?iso-2022-jp?b?GyRCJCIbKEI=?=\n\na\n-----Original Message-----\nFrom: a\nSent: b\n",
]
WORDS = [
    *b"=? ?= ?b? ?q? utf-7 utf-16 iso-2022-jp iso-2022-kr gb18030 x-user-defined +2AA-".split(),
    *b"multipart/ digest related signed message/rfc822 text/html boundary= charset= *0*=".split(),
    *b"base64 quoted-printable uuencode <meta xn-- 9999 +9999 -2359 \x1b$B \xff\xfe".split(),
    *(b"\r\n", b"\n\n", b"\n ", b"\n--", b"\nTo: ", b"\nDate: ", "²".encode(), "٣".encode()),
]


def check(data):
    message = parse_message(data)
    headers, layout = message.headers, message.layout
    storable(astuple(headers), described(headers), cautions(headers, message.fields))
    assert "\n" not in headers.subject
    for address in (*headers.authors, *headers.to):
        assert "\n" not in str(address)
    reply_recipients(headers, ["me@example.org"], everyone=True)

    assert Layout.loads(layout.dumps()) == layout
    assert len(message.sections) <= MAX_PARTS
    for part in layout.body + layout.attachments:
        section = message.sections[part.number]
        assert section in data
        assert len(section) == part.size
        storable(astuple(part), part.filename, part.decode(section))

    text = body_text(layout, message.sections).text
    storable(text, fold_quotes(text, headers.subject), snippet(text))
