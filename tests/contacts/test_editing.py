"""An edit changes the lines that it names, and no others."""

from collections import Counter
from dataclasses import fields as declared
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from davenport import InvalidInput
from davenport_contacts.fields import Amendments, FieldName, Fields, NewAddress, NewDetail
from davenport_contacts.model import Day
from davenport_contacts.vcard import whole
from davenport_contacts.vcard.editing import edit
from davenport_contacts.vcard.properties import MESSENGERS, anniversary_lines, card_in
from davenport_contacts.vcard.reading import read_contact
from davenport_dav.components import parse
from tests.contacts.cards import PNG_BASE64, card, unfolded

LINES = [
    "N:Voss;Ada;Marie,Luise;Dr.;",
    "nickname:Addy",
    "ORG:Nordlicht\\, GmbH;Sales;North",
    "TITLE;LANGUAGE=de:Einkäuferin",
    "item1.TEL;type=pref:+44 7700 900123",
    "item1.X-ABLabel:Boat",
    'TEL;TYPE="HOME,VOICE":020 7946 0011',
    "item2.EMAIL;type=INTERNET:Ada@example.org",
    "ITEM2.X-ABLABEL:_$!<Other>!$_",
    "item3.ADR;type=HOME:;;Am Hang 3;Berlin;;10115;",
    "item3.X-ABADR:de",
    "item4.X-ABDATE:2010-06-05",
    "item4.X-ABLabel:_$!<Anniversary>!$_",
    "URL:https://example.org/map?at=1,2",
    "X-JABBER:ada@chat.example",
    "BDAY;X-APPLE-OMIT-YEAR=1604:1604-08-23",
    "NOTE:A note that is fol\r\n\tded oddly",
    "CATEGORIES:Choir,Work",
    "X-LOCKER;X-ROW=b:17;18,19",
    "not a line at all",
    f"PHOTO;ENCODING=b;TYPE=PNG:{PNG_BASE64[:30]}\r\n {PNG_BASE64[30:]}",
    "REV:2020-01-01T00:00:00Z",
]
NAME_PARTS = ["family_name", "given_name", "additional_names", "name_prefix", "name_suffix"]
OWNED = {
    **{part: ["N"] for part in NAME_PARTS},
    "formatted_name": ["FN"],
    "nickname": ["NICKNAME", "X-ANDROID-CUSTOM"],
    "organization": ["ORG"],
    "department": ["ORG"],
    "title": ["TITLE"],
    "role": ["ROLE"],
    "note": ["NOTE"],
    "categories": ["CATEGORIES"],
    "emails": ["EMAIL"],
    "phones": ["TEL"],
    "urls": ["URL"],
    "instant_messaging": MESSENGERS,
    "addresses": ["ADR", "LABEL"],
    "birthday": ["BDAY"],
    "anniversary": [],
}

texts = st.text("aZ é田😀;:\\\"=^'", min_size=1, max_size=90).map(
    lambda s: " ".join(s.split()) or "x"
)
types = st.sampled_from(["", "work", "cell", "Ferienhaus; Süd"])
days = st.builds(Day, year=st.sampled_from([None, 1980]), month=st.just(2), day=st.integers(1, 29))


def details(*values):
    one = st.builds(NewDetail, st.sampled_from(values), types)
    return st.lists(one, min_size=1, max_size=2, unique_by=lambda detail: detail.value)


VALUES = dict.fromkeys(OWNED, texts) | {
    "note": st.builds("{}\nEND:VCARD\n{}, and so on".format, texts, texts),
    "categories": st.lists(texts, min_size=1, max_size=2, unique=True),
    "emails": details("Ada@example.org", "new@example.org"),
    "phones": details("+44 7700 900123", "+44 20 7946 0011", "110"),
    "urls": details("https://example.org/a;b,c"),
    "instant_messaging": details("xmpp:new@chat.example"),
    "addresses": st.lists(st.builds(NewAddress, type=types, street=texts), min_size=1, max_size=1),
    "birthday": days,
    "anniversary": days,
}


def others(card, named):
    """The raw lines that belong to none of the named fields."""
    owned = [line for name in named for line in card.lines(*OWNED[name] or ["-"])]
    owned += anniversary_lines(card) if "anniversary" in named else []
    groups = {line.group for line in owned} - {""}
    return [
        bytes(child)
        for child in card.children
        if child not in owned and not (child.name.startswith("X-") and child.group in groups)
    ]


def read_back(contact, name):
    if name in NAME_PARTS:
        return getattr(contact.name, declared(contact.name)[NAME_PARTS.index(name)].name)
    value = getattr(contact, name)
    if name == "addresses":
        return [address.street for address in value]
    return sorted(each.value for each in value) if OWNED[name][:1] in DETAILS else value


DETAILS = (["EMAIL"], ["TEL"], ["URL"], ("IMPP",))


@given(st.data())
def test_an_edit_leaves_all_other_lines_byte_for_byte(data):
    lines = data.draw(st.permutations(LINES))[: data.draw(st.integers(8, len(LINES)))]
    version = data.draw(st.sampled_from(["2.1", "3.0", "4.0"]))
    ending = data.draw(st.sampled_from([b"\r\n", b"\n"]))
    before = card_in(
        card("Ada Voss", "X-FIRST:1", *lines, version=version).replace(b"\r\n", ending)
    )
    named = data.draw(st.lists(st.sampled_from(sorted(OWNED)), min_size=1, max_size=4, unique=True))
    clear = [name for name in named[1:] if name != "formatted_name" and data.draw(st.booleans())]
    values = {name: data.draw(VALUES[name]) for name in named if name not in clear}

    after = card_in(bytes(edit(before, Fields(**values), clear)))

    assert others(after, named) == others(before, named)
    contact = read_contact(after)
    for name, value in values.items():
        if name == "addresses":
            value = [address.street for address in value]
        elif OWNED[name][:1] in DETAILS:
            value = sorted(detail.value for detail in value)
        assert read_back(contact, name) == value
    for name in set(clear) - set(NAME_PARTS):
        assert not getattr(contact, name)


def test_an_edit_to_any_public_card_adds_one_line_and_changes_none(test_data):
    for file in (test_data / "formats/vcard").iterdir():
        for before in parse(file.read_bytes()).components("VCARD"):
            more = Amendments(add_emails=[NewDetail("zoë@example.org", "work")])
            after = card_in(bytes(edit(before, Fields(), more=more)))
            assert read_contact(after).emails[-1].value == "zoë@example.org", file.name
            assert list(map(bytes, after.children[:-1])) == list(map(bytes, before.children))


def test_every_field_can_be_cleared():
    assert list(get_args(FieldName)) == [field.name for field in declared(Fields)]


def changed(clear=(), more=None, lines=LINES, version="3.0", **values):
    """The unfolded lines that an edit removes, and those that it adds."""
    before = card("Ada Voss", *lines, version=version)
    after = bytes(edit(card_in(before), Fields(**values), clear, more))
    old, new = Counter(unfolded(before)), Counter(unfolded(after))
    return list(old - new), list(new - old)


def test_giving_back_what_was_read_changes_nothing():
    assert changed(
        additional_names="Marie Luise",
        department="Sales, North",
        nickname="Addy",
        note="A note that is folded oddly",
        categories=["Choir", "Work"],
        phones=[NewDetail("+44 7700 900123", "boat"), NewDetail("020 7946 0011", "home")],
        emails=[NewDetail("Ada@example.org")],
        instant_messaging=[NewDetail("ada@chat.example", "jabber")],
        addresses=[NewAddress("home", street="Am Hang 3", locality="Berlin", postal_code="10115")],
        birthday=Day(month=8, day=23),
        anniversary=Day(year=2010, month=6, day=5),
    ) == ([], [])


def test_one_part_of_a_name_changes_alone():
    assert changed(family_name="O;Hara")[1] == ["N:O\\;Hara;Ada;Marie,Luise;Dr.;"]
    assert changed(organization="Acme")[1] == ["ORG:Acme;Sales;North"]
    assert changed(["department"])[1] == ["ORG:Nordlicht\\, GmbH"]


def test_a_label_goes_with_its_line_and_no_other():
    removed, _ = changed(more=Amendments(remove_phones=["07700 900123"]))
    assert removed == ["item1.TEL;type=pref:+44 7700 900123", "item1.X-ABLabel:Boat"]


def test_a_type_that_is_no_token_becomes_a_label_in_a_free_group():
    more = Amendments(add_phones=[NewDetail("110", "Night desk"), NewDetail("112", "Mobile")])
    added = ["item5.TEL:110", "item5.X-ABLabel:Night desk", "TEL;TYPE=CELL:112"]
    assert changed(more=more) == ([], added)


def test_another_type_replaces_the_label_and_keeps_the_preference():
    more = Amendments(add_phones=[NewDetail("+447700900123", "work")])
    removed, added = changed(more=more)
    assert "item1.X-ABLabel:Boat" in removed
    assert added == ["item1.TEL;TYPE=WORK,PREF:+44 7700 900123"]


def test_what_is_there_is_not_added_twice_but_another_extension_is():
    more = Amendments(
        add_emails=[NewDetail("ada@EXAMPLE.org")],
        add_phones=[NewDetail("+44 20 7946 0011"), NewDetail("020 7946 0011 x7")],
    )
    assert changed(more=more) == ([], ["TEL:020 7946 0011 x7"])


@pytest.mark.parametrize(
    ("version", "day", "line"),
    [
        ("3.0", Day(month=2, day=29), "BDAY;X-APPLE-OMIT-YEAR=1604:1604-02-29"),
        ("3.0", Day(year=1980, month=2, day=3), "BDAY:1980-02-03"),
        ("4.0", Day(month=2, day=29), "BDAY:--0229"),
        ("4.0", Day(year=1980, month=2, day=3), "BDAY:19800203"),
    ],
)
def test_a_birthday_is_written_as_its_version_has_it(version, day, line):
    assert changed(birthday=day, version=version)[1] == [line]


def test_a_vcard_21_gets_quoted_printable():
    _, added = changed(lines=[], version="2.1", more=Amendments(append_note="Søren\nsays, hi"))
    assert added == ["NOTE;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:S=C3=B8ren=0D=0Asays,=20hi"]


@pytest.mark.parametrize(
    "values",
    [
        {"birthday": Day(year=1981, month=2, day=29)},
        {"birthday": Day(year=85, month=2, day=2)},
        {"emails": [NewDetail("Ada <ada@example.org>")]},
        {"emails": [NewDetail("a@example.org, b@example.org")]},
        {"phones": [NewDetail("ask her")]},
        {"addresses": [NewAddress("home")]},
        {"more": Amendments(remove_emails=["other@example.org"])},
    ],
)
def test_what_makes_no_sense_is_refused(values):
    with pytest.raises(InvalidInput):
        changed(**values)


@pytest.mark.parametrize(
    "text",
    [
        "BEGIN:VCARD\nFN:Zoë Lin\nEND:VCARD",
        "\ufeff\r\nbegin:vcard\r\nversion:3.0\r\nN:Lin;Zoë\r\n\r\nend:vcard\r\n\r\n",
        "    BEGIN:VCARD\n    FN:Zoë\n      Lin\n    END:VCARD\n",
        "BEGIN:VCARD\rVERSION:2.1\rFN;CHARSET=Windows-1252:Zoë Lin\rEND:VCARD",
    ],
)
def test_a_pasted_card_gets_what_servers_require(text):
    made = card_in(bytes(whole.from_text(text)))
    assert made.text("FN") == "Zoë Lin"
    assert made.value("UID")
    assert made.children[0].name == "VERSION"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Ada Voss, 030 1234", "exactly one card"),
        ("BEGIN:VCARD\nFN:A", "exactly one card"),
        ((card("A B") * 2).decode(), "exactly one card"),
        (card("A B", "NOTE:one", "two").decode(), "'two'"),
        (card("A B", "KIND:group").decode(), "group"),
        (card("A B", version="5.0").decode(), "VERSION"),
    ],
    ids=["prose", "unfinished", "two cards", "stray line", "group", "version"],
)
def test_a_pasted_card_that_is_wrong_is_refused_with_the_cause(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        whole.from_text(text)


def test_an_export_in_another_charset_keeps_its_meaning():
    data = b"BEGIN:VCARD\r\nFN;CHARSET=SHIFT_JIS:%s\r\nEND:VCARD\r\n" % "田中".encode("shift_jis")
    assert whole.as_text(data) == "BEGIN:VCARD\r\nFN;CHARSET=UTF-8:田中\r\nEND:VCARD\r\n"


def test_vcard_21_escapes_only_what_would_cut_a_value_in_two():
    fields = Fields(title="Buyer; North, South", organization="A; B", categories=["x,y"])
    edited = edit(card_in(card("Ada Voss", version="2.1")), fields)
    written = {"TITLE:Buyer; North, South", "ORG:A\\; B", "CATEGORIES:x\\,y"}
    assert written <= set(unfolded(bytes(edited)))
