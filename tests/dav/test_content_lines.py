import json
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from davenport import InvalidInput, TooLarge
from davenport_dav.components import MAX_BYTES, MAX_DEPTH, Component, parse
from davenport_dav.lines import Line

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)
text = st.text(st.characters(exclude_categories=["Cc", "Cs"]) | st.sampled_from('\n\\;,:"^= '))

CARD = (
    b"BEGIN:VCARD\r\nVERSION:3.0\r\nFN:Tam Quell\r\n"
    b"item1.TEL;type=pref;type=CELL:+44 7700 900123\r\nitem1.X-ABLabel:Boat\r\n"
    b"URL:https://example.org/map?at=1,2\r\nPHOTO;ENCODING=b:AAEC\r\n AwQF\r\nEND:VCARD\r\n"
)
EVENT = (
    b"BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:a\r\nSUMMARY;LANGUAGE=en:Lunch\r\n"
    b"BEGIN:VALARM\r\nTRIGGER:-PT24H\r\nEND:VALARM\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
)


def card(*rows):
    data = b"\r\n".join([b"BEGIN:VCARD", *rows, b"END:VCARD", b""])
    return parse(data).component("VCARD")


def reread(line):
    [only] = card(line.raw.removesuffix(b"\r\n")).children
    return only


@quick
@given(
    st.lists(
        st.binary(max_size=6)
        | st.sampled_from(
            [
                *(b"BEGIN:A", b"END:A", b"BEGIN:B", b"END:B", b"\r\n", b"\n", b"\r", b" ", b"="),
                *(b"N;ENCODING=QUOTED-PRINTABLE:", b"P;BASE64:", b"\xef\xbb\xbf", b'X;A="'),
            ]
        )
    )
)
def test_any_bytes_come_back_unchanged_and_decode_without_error(parts):
    data = b"".join(parts)
    root = parse(data)
    assert bytes(root) == data
    for line in (line for component in root.walk() for line in component.lines()):
        assert isinstance(line.text, str)


@quick
@given(text, text)
def test_text_stays_text_in_values_and_parameters(value, parameter):
    written = Line.of_text("NOTE", value, {"X-P": parameter})
    line = reread(written)
    assert (line.text, line.param("X-P")) == (value, parameter)
    assert all(len(row) <= 75 and row.decode() for row in written.raw.splitlines())


@quick
@given(st.lists(text, min_size=1, max_size=4))
def test_fields_stay_apart(fields):
    assert reread(Line.of_fields("ADR", fields)).fields == fields


@quick
@given(text)
def test_text_survives_vcard_21(value):
    written = Line.of_text("NOTE", value).for_vcard21()
    assert written.raw.isascii()
    assert reread(written).text == value


@pytest.mark.parametrize("ending", [b"\r\n", b"\n", b"\r"])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_an_edit_changes_one_line_and_follows_the_files_line_endings(ending, mark):
    data = mark + CARD.replace(b"\r\n", ending)
    root = parse(data)
    old = root.component("VCARD")
    assert old.line("PHOTO").binary == bytes(range(6))
    edited = root.replace(old, old.set_text("FN", "Quell, Tam"))
    assert bytes(edited) == data.replace(b"FN:Tam Quell", b"FN:Quell\\, Tam")


def test_groups_and_types_are_read_in_every_spelling():
    lines = card(
        b"ITEM1.tel;type=HOME;type=voice:1", b'TEL;TYPE="HOME,VOICE":1', b"TEL;HOME;VOICE;:1"
    )
    assert [line.types for line in lines.lines("TEL")] == [("home", "voice")] * 3
    assert lines.line("TEL").group == "item1"


@pytest.mark.parametrize(
    "row",
    [
        b"FN:Ilka S\xc3\r\n \xb8rvig",
        b"FN:Ilka S\xf8rvig",
        b"FN;CHARSET=ISO-8859-1:Ilka S\xf8rvig",
        b"FN;CHARSET=no-such-thing:Ilka S\xc3\xb8rvig",
        b"FN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:Ilka S=C3=\r\n=B8rvig",
        b"FN;QUOTED-PRINTABLE:Ilka S=C3= \t\r\n=B8rvig",
        b"FN;QUOTED-PRINTABLE:Ilka=\r\n S=C3=B8rvig=",
        b"F\r\n N:Ilka S\xc3\xb8rvig\r\n",
    ],
)
def test_a_name_reads_the_same_however_it_was_saved(row):
    read = card(row)
    assert read.text("FN") == "Ilka Sørvig"
    assert read.end == b"END:VCARD\r\n"


def test_a_bad_line_costs_only_itself():
    read = card(b"no colon here", b'X;A="open:1', b"END:VEVENT", b"PHOTO;BASE64:A", b"FN:Tam")
    assert read.text("FN") == "Tam"
    assert read.line("PHOTO").binary is None


def test_a_lost_end_does_not_swallow_the_next_card():
    cards = parse(b"BEGIN:VCARD\nFN:A\nBEGIN:VCARD\nFN:B").components("VCARD")
    assert [each.text("FN") for each in cards] == ["A", "B"]
    assert bytes(cards[1].set_text("NOTE", "x")) == b"BEGIN:VCARD\nFN:B\nNOTE:x\n"


def test_an_agents_card_stays_inside_its_owners():
    outer = card(b"AGENT:", b"BEGIN:VCARD", b"FN:Agent", b"END:VCARD", b"FN:Owner")
    assert (outer.text("FN"), outer.component("VCARD").text("FN")) == ("Owner", "Agent")


@pytest.mark.parametrize(
    "value", [b"data:image/png;base64,AAEC", b"data:image/png\\;base64\\,AAEC"]
)
def test_a_data_uri_is_binary_even_when_a_server_escaped_it(value):
    assert card(b"PHOTO:" + value).line("PHOTO").binary == b"\0\1\2"


def test_changing_a_parameter_leaves_the_others_as_spelled():
    line = Line(b'ATTENDEE;cn="Q; T";partstat=NEEDS-ACTION;X-a=b:mailto:t@example.org\r\n')
    assert (
        line.with_param("PARTSTAT", "ACCEPTED").with_param("X-A").raw
        == b'ATTENDEE;cn="Q; T";PARTSTAT=ACCEPTED:mailto:t@example.org\r\n'
    )


def test_changing_one_field_leaves_the_others_as_spelled():
    assert Line(b"N:Quell;Tam,T.\r\n").with_fields({0: "A;B", 3: "Dr"}).raw == (
        b"N:A\\;B;Tam,T.;;Dr\r\n"
    )


def test_a_new_line_goes_before_the_alarms_and_a_new_component_after():
    root = parse(EVENT)
    [event] = root.walk("VEVENT")
    edited = event.add(Component.new("VALARM"), Line.of_text("LOCATION", "Here"))
    assert [child.name for child in edited.children] == [
        *("UID", "SUMMARY", "LOCATION", "VALARM", "VALARM")
    ]
    assert b"VALARM" not in bytes(root.remove(event.component("VALARM")))


@pytest.mark.parametrize(
    "write",
    [
        lambda: Line.new("URL", "a\r\nATTENDEE:mailto:x@example.org"),
        lambda: Line.new("URL", "a\x0bb"),
        lambda: Line.new("URL", "a").with_value("a\nB:c"),
        lambda: Line.new("X:1\r\nY", "a"),
        lambda: Line.new("X", "a", {"P:1": "b"}),
        lambda: Line.new("X", "a", group="g:1"),
    ],
)
def test_no_argument_can_add_a_line(write):
    with pytest.raises(InvalidInput):
        write()


def test_size_and_depth_are_limited():
    with pytest.raises(TooLarge):
        parse(b"".join(b"BEGIN:C%d\n" % n for n in range(MAX_DEPTH + 1)))
    with pytest.raises(TooLarge):
        parse(bytes(MAX_BYTES + 1))


def test_real_exported_files_keep_their_bytes_and_give_their_names():
    if "DAVENPORT_TEST_DATA" not in os.environ:
        pytest.skip("DAVENPORT_TEST_DATA is not set")
    folder = Path(os.environ["DAVENPORT_TEST_DATA"], "formats")
    for name, case in json.loads((folder / "expected.json").read_bytes()).items():
        if name.startswith(("vcard/", "ical/")):
            data = (folder / name).read_bytes()
            root = parse(data)
            assert bytes(root) == data, name
            if cards := (case["expected"] or {}).get("cards"):
                names = [each.text("FN").strip() or None for each in root.components("VCARD")]
                assert names == [each["fn"] for each in cards], name
