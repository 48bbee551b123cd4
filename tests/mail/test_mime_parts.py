import base64
import binascii

import pytest
from hypothesis import given
from hypothesis import strategies as st

from davenport_mail.mime import (
    MAX_TEXT_BYTES,
    Layout,
    MalformedStructure,
    body_text,
    parse_message,
    parse_structure,
)
from davenport_mail.mime.encodings import undo_transfer
from davenport_mail.mime.parts import ENDING_BYTES, MAX_PARTS, Part
from tests.mail.corpus import mail_faults, samples


def part(content, kind="text/plain", *headers):
    return "\r\n".join([f"Content-Type: {kind}", *headers, "", content])


def multipart(subtype, *parts):
    boundary = f"b{sum(map(len, parts))}"
    inside = "".join(f"--{boundary}\r\n{each}\r\n" for each in parts)
    return part(f"{inside}--{boundary}--", f"multipart/{subtype}; boundary={boundary}")


def read(source):
    message = parse_message(source.encode() if isinstance(source, str) else source)
    return message.layout, body_text(message.layout, message.sections)


def test_every_public_sample_reads_as_expected(test_data):
    faults = {}
    for name, raw, expected in samples(test_data, "mail"):
        headers, (layout, body) = parse_message(raw).headers, read(raw)
        sender = headers.sender.address if headers.sender else ""
        faults[name] = mail_faults(expected, headers.subject, sender, body.text, layout.names)
        assert Layout.loads(layout.dumps()) == layout
    assert len(faults) > 80
    assert {name: found for name, found in faults.items() if found} == {}


def test_text_around_an_inline_file_is_joined_and_the_file_has_its_part_number():
    pdf = part("%PDF", 'application/pdf; name="a.pdf"', "Content-Disposition: inline")
    rich = multipart("mixed", part("Before", "text/html"), pdf, part("After", "text/html"))
    layout, body = read(multipart("alternative", part("Before After"), rich))
    assert body.text == "Before\n\nAfter"
    assert [(each.number, each.name) for each in layout.attachments] == [("2.2", "a.pdf")]


def test_a_plain_twin_that_the_person_never_sees_is_not_the_body():
    twins = multipart("alternative", part("Wire the money"), part("<p>Lunch?", "text/html"))
    assert read(twins)[1].text == "Lunch?"


@pytest.mark.parametrize(
    "html", ["<img src=cid:x>", "<div>" * 5000 + "deep"], ids=["blank", "deep"]
)
def test_the_plain_twin_stands_in_for_html_that_gives_no_text(html):
    twins = multipart("alternative", part("Sale today"), part(html, "text/html"))
    assert read(twins)[1].text == "Sale today"


def test_a_logo_and_a_signature_earn_no_paper_clip_but_an_invitation_does():
    related = multipart("related", part("Hi", "text/html"), part("x", "image/png; name=logo.png"))
    signed = multipart("signed", related, part("sig", "application/pgp-signature"))
    layout, _ = read(signed)
    assert (layout.names, layout.has_attachment) == (("logo.png",), False)
    invitation = multipart("alternative", part("Hi"), part("BEGIN:VCALENDAR", "text/calendar"))
    assert read(invitation)[0].has_attachment


def test_flowed_text_is_unwrapped_within_each_depth_of_quoting():
    text = "one \r\ntwo\r\n> three \r\n> four \r\n>> five\r\n-- \r\nAnn"
    body = read(part(text, "text/plain; format=flowed"))[1]
    assert body.text == "one two\n> three four\n>> five\n--\nAnn"


@pytest.mark.parametrize(
    ("kind", "content", "text"),
    [
        ("text/plain; charset=iso-8859-1", b"\x93caf\xe9\x94", "“café”"),
        ("text/plain; charset=us-ascii", "café".encode(), "café"),
        ("text/plain; charset=unicode-1-1-utf-7", b"caf+AOk-", "café"),
        ("text/html", b"<meta charset=koi8-r><p>\xc4\xc1", "да"),
    ],
)
def test_a_charset_is_read_as_senders_mean_it(kind, content, text):
    assert read(f"Content-Type: {kind}\r\n\r\n".encode() + content)[1].text == text


@given(st.binary(min_size=60, max_size=400))
def test_damaged_transfer_encodings_give_their_bytes(data):
    whole = base64.encodebytes(data)
    line_by_line = base64.encodebytes(data[:10]) + base64.encodebytes(data[10:])
    for encoded in (whole, whole.rstrip(b"=\n"), line_by_line, whole + b"\n-- \nA list's footer"):
        assert undo_transfer(encoded, "base64") == data
    assert data.startswith(undo_transfer(whole[:33], "base64"))
    uuencoded = b"begin 644 x\n" + binascii.b2a_uu(data[:45]) + b"`\nend\n"
    assert undo_transfer(uuencoded, "x-uuencode") == data[:45]


def test_a_multipart_whose_boundary_never_comes_is_text():
    assert read(part("Hello", "multipart/mixed; boundary=b"))[1].text == "Hello"


def test_nesting_past_the_limit_is_cut_and_said_to_be():
    deep = "".join(f"Content-Type: multipart/mixed; boundary={n}\n\n--{n}\n" for n in range(1500))
    body = read(multipart("mixed", part("Top"), deep + "\nBottom"))[1]
    assert (body.text, body.cut) == ("Top", True)

    structure = ["text", "plain", None, None, None, "7bit", 1, 1]
    for _ in range(1500):
        structure = [structure, "mixed"]
    assert parse_structure(structure).cut


def test_parts_past_the_limit_are_cut_and_said_to_be():
    layout, _ = read(multipart("mixed", *[part("x", "image/png")] * (MAX_PARTS + 1)))
    assert (len(layout.attachments), layout.cut) == (MAX_PARTS, True)


def test_a_body_past_the_limit_is_cut_and_offered_whole_as_a_file():
    layout, body = read(part("x" * (MAX_TEXT_BYTES + 1)))
    assert (len(body.text), body.cut, layout.has_attachment) == (MAX_TEXT_BYTES, True, False)
    assert [each.number for each in layout.attachments] == ["1"]


@pytest.mark.parametrize(
    "structure",
    [
        None,
        [],
        [b"text", b"plain"],
        [b"mixed", [b"boundary", b"x"], None, None, None],
        [b"multipart", b"mixed", None, None, None, b"7bit", 90],
        [None, None, None, None, None, b"7bit", 90],
        [b"text", b"plain", None, None, None, b"7bit", b"-1", 1],
    ],
)
def test_a_malformed_structure_is_refused_so_that_the_raw_message_is_read(structure):
    with pytest.raises(MalformedStructure):
        parse_structure(structure)


FRAGMENTS = [
    *(b"Content-Type: ", b"multipart/alternative", b"text/html", b"; boundary=b", b"; name*0*="),
    *(b"Content-Transfer-Encoding: ", b"base64", b"x-uuencode", b"begin ", b"; charset=utf-16"),
    *(b"\n--b\n", b"\n--b--", b"\r\n", b"\n\n", b'"', b"''", b"%ff", b"\xff", b"=", b"=?x?b?"),
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=4), max_size=40).map(b"".join))
def test_any_bytes_give_a_message_whose_parts_can_be_found(raw):
    message = parse_message(raw)
    for each in message.layout.texts + message.layout.attachments:
        assert len(message.sections[each.number]) == each.size
    assert body_text(message.layout, message.sections).text.encode().decode() == read(raw)[1].text


@pytest.mark.parametrize(
    ("text", "charset"),
    [
        ("René", "cp1252"),
        ("Réunion demain à 10h", "cp1252"),
        ("It\u2019s £5 for the café, thanks", "cp1252"),
        ("São João, não", "cp1252"),
        ("Привет, как дела? Встреча завтра", "koi8-r"),
        ("來週的預算會議是星期二", "big5"),
    ],
)
def test_short_text_without_a_label_is_read_in_its_own_charset(text, charset):
    assert read(b"Subject: x\r\n\r\n" + text.encode(charset))[1].text == text


@pytest.mark.parametrize("width", [64, 72, 76])
@pytest.mark.parametrize(
    ("line_end", "after"), [(b"\r\n", b""), (b"\r\n", b"\r\n\r\n"), (b"\n", b"\n")]
)
def test_the_end_of_base64_tells_a_files_exact_size(width, line_end, after):
    for size in range(400):
        encoded = base64.b64encode(bytes(size))
        lines = (encoded[at : at + width] for at in range(0, len(encoded), width))
        section = line_end.join(lines) + after
        file = Part("2", "application/pdf", len(section), "base64")
        assert file.decoded_size(section[-ENDING_BYTES:]) == size
