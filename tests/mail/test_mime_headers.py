import json
from datetime import UTC, datetime
from email.headerregistry import Address as StandardAddress
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from davenport_mail.mime import Address, cautions, parse_addresses, parse_headers
from davenport_mail.mime.fields import parse_fields
from davenport_mail.mime.headers import MAX_REFERENCES


def headers(*lines):
    return parse_headers("\r\n".join(lines).encode())


@pytest.mark.parametrize(
    ("raw", "subject"),
    [
        (b"=?utf-8?Q?Gr=C3?= =?UTF-8?Q?=BC=C3=9Fe?=", "Grüße"),
        (b"=?utf-8?B?R3LD?=\r\n =?utf-8?B?vMOfZQ==?=", "Grüße"),
        (b"=?iso-8859-1?Q?caf=E9?= and =?utf-8*en?q?t=C3=A9?=", "café and té"),
        (b"=?iso-8859-8-i?B?+ezl7Q==?=", "שלום"),
        (b"=?gb2312?B?zfWGtA==?=", "王喆"),
        (b"=?iso-2022-jp?B?GyRCLSEtYhsoQg==?=", "①№"),
        (b"=?no-such-charset?Q?plain?=", "plain"),
        (b"=?utf-8?B?dW5wYWRkZWQ?=", "unpadded"),
        (b"=?utf-8?Q?one=0D=0ABcc:_two?=", "one Bcc: two"),
        ("Grüße aus Łódź".encode(), "Grüße aus Łódź"),
        (b"folded\r\n\tline", "folded line"),
    ],
)
def test_a_subject_reads_as_it_was_written(raw, subject):
    assert parse_headers(b"Subject: " + raw + b"\r\n").subject == subject


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("a@x.org, B <b@x.org>", [("", "a@x.org"), ("B", "b@x.org")]),
        ("=?utf-8?Q?Doe=2C_Jane?= <j@x.org>", [("Doe, Jane", "j@x.org")]),
        ("=?utf-8?Q?Doe,_Jane?= <j@x.org>", [("Doe, Jane", "j@x.org")]),
        ("Doe, Jane <j@x.org>, b@x.org", [("Doe, Jane", "j@x.org"), ("", "b@x.org")]),
        (r'"Jane \"J\" Doe" <j@x.org>', [('Jane "J" Doe', "j@x.org")]),
        ("j@x.org (Jane (the) Doe)", [("Jane (the) Doe", "j@x.org")]),
        ("Team: a@x.org, B <b@x.org>;", [("", "a@x.org"), ("B", "b@x.org")]),
        ("undisclosed-recipients:;", []),
        ("Shop: offers <s@x.org>", [("Shop: offers", "s@x.org")]),
        ("a@x.org; b@x.org", [("", "a@x.org"), ("", "b@x.org")]),
        ("M <@relay.org:m@x.org>", [("M", "m@x.org")]),
        ("boss@x.org <thief@y.org>", [("boss@x.org", "thief@y.org")]),
        ("Boss <boss@x.org> <thief@y.org>", [("Boss <boss@x.org>", "thief@y.org")]),
        ("=?utf-8?Q?boss=40x.org?=", [("boss@x.org", "")]),
        ("MAILER-DAEMON", [("MAILER-DAEMON", "")]),
        ("a@, b@x.org", [("", "a@"), ("", "b@x.org")]),
    ],
)
def test_addresses_are_split_before_they_are_decoded(value, expected):
    assert parse_addresses(value) == tuple(Address(*pair) for pair in expected)


def test_a_name_that_holds_an_address_cannot_pass_for_the_address():
    assert str(Address("Boss <boss@x.org>", "t@y.org")) == '"Boss <boss@x.org>" <t@y.org>'


@given(st.lists(st.text('aé, "\\<>@;:()王', max_size=12).map(lambda s: " ".join(s.split()))))
def test_names_written_by_the_standard_library_come_back(names):
    message = EmailMessage()
    message["To"] = [StandardAddress(name, "someone", "x.org") for name in names]
    written = message.as_bytes(policy=message.policy.clone(max_line_length=9999))
    assert [address.name for address in parse_headers(written).to] == names


@given(st.sampled_from(["From", "Subject", "Date", "Message-ID", "References"]), st.binary())
def test_any_bytes_in_a_header_give_text_that_can_be_stored(name, value):
    for wrapped in (value, b"=?utf-7?Q?+2AA" + value + b"?=", b"<" + value + b">"):
        found = parse_headers(name.encode() + b": " + wrapped)
        texts = [found.subject, found.message_id, *found.references, *map(str, found.authors)]
        assert json.loads(json.dumps(texts, ensure_ascii=False).encode()) == texts


@pytest.mark.parametrize(
    ("value", "date"),
    [
        ("Tue, 02 Feb 2027 09:15:00 +0100 (CET)", datetime(2027, 2, 2, 8, 15, tzinfo=UTC)),
        ("2 Feb 27 09:15 -0000", datetime(2027, 2, 2, 9, 15, tzinfo=UTC)),
        ("mardi 32 fevrier", None),
        ("Tue, 31 Feb 2027 09:15:00 +0100", None),
        ("Tue, 02 Feb 2027 09:15:00 +9999", None),
        ("Fri, 31 Dec 9999 23:59:59 -1200", None),
        ("", None),
    ],
)
def test_a_date_is_an_instant_or_nothing(value, date):
    assert headers(f"Date: {value}").date == date


def test_references_end_with_the_parent_and_keep_the_root_of_a_long_thread():
    chain = " ".join(f"<{number}@x>" for number in range(200))
    found = headers(f"References: {chain}", "In-Reply-To: <7@x> (Ann's message)").references
    assert (found[0], found[-2], found[-1], len(found)) == ("0@x", "199@x", "7@x", MAX_REFERENCES)


@pytest.mark.parametrize(
    ("value", "id"), [("<[a==@x]>", "[a==@x]"), ("bare@x", "bare@x"), ("<>", ""), ("", "")]
)
def test_an_invalid_message_id_still_threads(value, id):
    assert headers(f"Message-ID: {value}").message_id == id


@pytest.mark.parametrize(
    ("line", "bulk"),
    [
        ("List-Id: <a.x.org>", True),
        ("List-Unsubscribe: <mailto:u@x.org>", True),
        ("Precedence: Bulk", True),
        ("Auto-Submitted: auto-replied; owner=x", True),
        ("Auto-Submitted: no", False),
        ("Precedence: first-class", False),
    ],
)
def test_bulk_mail_is_what_its_headers_mark(line, bulk):
    assert headers(line).bulk is bulk


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ('From: "boss@x.org" <t@y.org>', [cautions.IMITATION]),
        ("From: Boss (boss@x.org) <t@y.org>", [cautions.IMITATION]),
        ("From: boss＠x\u200b.org <t@y.org>", [cautions.IMITATION]),
        ('From: "Ann@X.org" <ann@x.org>', []),
        ("From: Ann @ Work <ann@x.org>", []),
        ("From: a@x.org\nFrom: b@y.org", [cautions.SEVERAL_SENDERS]),
        ("From: a@x.org\nReply-To: b@x.org", [cautions.OTHER_REPLY_TO]),
        ("From: a@x.org\nReply-To: b@y.org\nList-Id: <l>", [cautions.OTHER_REPLY_TO]),
        ("From: a@x.org\nReply-To: Ann <A@x.org>", []),
        ("From: a@x.org\nTo: l@y.org\nReply-To: l@y.org\nList-Id: <l>", []),
        ("From: news@mail.x.org\nReply-To: help@x.org\nPrecedence: bulk", []),
        ("Authentication-Results: mx; spf=pass;\n dmarc=FAIL (p=none)", [cautions.DMARC_FAILED]),
        (
            "Authentication-Results: a; dmarc=pass\nAuthentication-Results: b; dmarc=fail",
            [cautions.DMARC_FAILED],
        ),
        ("Authentication-Results: mx; spf=fail; dmarc=pass", []),
    ],
)
def test_a_doubtful_sender_is_pointed_out_and_an_ordinary_one_is_not(block, expected):
    raw = block.encode()
    assert cautions.cautions(parse_headers(raw), parse_fields(raw)) == expected
