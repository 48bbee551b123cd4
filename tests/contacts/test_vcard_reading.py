"""Cards as real programs write them."""

import json
import re
from dataclasses import asdict

import pytest

from davenport_contacts.mirror.index import prepare
from davenport_contacts.model import Address, Day, Detail, Photo, Property
from davenport_contacts.vcard.properties import card_in
from davenport_contacts.vcard.reading import read_contact
from davenport_dav.components import parse
from tests.contacts.cards import PNG, PNG_BASE64, card


def read(*lines, **options):
    return read_contact(card_in(card("Ada Voss", *lines, **options)))


def test_the_public_cards_read_as_expected(test_data):
    answers = json.loads((test_data / "formats/expected.json").read_text(encoding="utf-8"))
    files = sorted((test_data / "formats/vcard").iterdir())
    assert files
    for file in files:
        cards = parse(file.read_bytes()).components("VCARD")
        contacts = [read_contact(each) for each in cards]
        assert all(prepare(bytes(each)).sort for each in cards)
        if not (expected := answers[f"vcard/{file.name}"]["expected"]):
            continue
        for contact, answer in zip(contacts, expected["cards"], strict=True):
            phones = (re.sub(r";ext=.*|\D", "", phone.value) for phone in contact.phones)
            assert {
                "fn": answer["fn"] and contact.formatted_name,
                "emails": [email.value for email in contact.emails],
                "phones": list(filter(None, phones)),
                "birthday": contact.birthday and asdict(contact.birthday),
            } == answer, file.name


def test_the_cards_that_broke_other_clients_read_as_expected(cases):
    apple, labelled, old, control = (
        read_contact(card_in(file.read_bytes())) for file in sorted(cases.glob("v*.vcf"))
    )
    assert apple.birthday == Day(month=8, day=23)
    assert labelled.phones == [
        Detail("+44 7700 900123", [], "Boat", preferred=True),
        Detail("+44 20 7946 0011", ["home", "voice"]),
    ]
    assert labelled.emails == [Detail("tam@example.org", [], "Other")]
    assert labelled.urls == [Detail("https://example.org/map?at=1,2", [])]
    assert (old.formatted_name, old.name.family) == ("Ilka Sørvig", "Sørvig")
    assert old.phones == [Detail("+44 7700 900456", ["cell"], preferred=True)]
    assert control.formatted_name == "Zoë Brandvik"
    assert re.fullmatch("Gate code.4471", control.note)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("BDAY:19800322", "1980-03-22"),
        ("BDAY:1980-03-22T23:00:00-05:00", "1980-03-22"),
        ("BDAY:1980/3/2", "1980-03-02"),
        ("BDAY:22.03.1980", "1980-03-22"),
        ("BDAY:--0229", "--02-29"),
        ("BDAY:--02-29", "--02-29"),
        ("BDAY:1604-03-22", "--03-22"),
        ("BDAY:0000-03-22", "--03-22"),
        ("BDAY;X-APPLE-OMIT-YEAR=1900:1900-03-22", "--03-22"),
    ],
)
def test_a_birthday_is_read_in_every_spelling(line, expected):
    assert str(read(line).birthday) == expected


@pytest.mark.parametrize("text", ["1980", "1980-03", "03/04/1980", "1981-02-29", "circa 1800"])
def test_a_birthday_that_names_no_certain_day_is_shown_as_written(text):
    contact = read(f"BDAY:{text}")
    assert (contact.birthday, contact.other) == (None, [Property("BDAY", text)])


def test_apples_labelled_dates_are_told_apart():
    contact = read(
        *("item1.X-ABDATE:2001-02-03", "item1.X-ABLabel:Graduation"),
        *("item2.X-ABDATE:2010-06-05", "item2.X-ABLabel:_$!<Anniversary>!$_"),
    )
    assert contact.anniversary == Day(year=2010, month=6, day=5)
    assert contact.other == [Property("X-ABDATE", "2001-02-03", "Graduation")]


def test_the_best_rank_is_the_preferred_one():
    emails = read("EMAIL;PREF=10:a@x.test", "EMAIL;PREF=2:mailto:b@x.test", version="4.0").emails
    assert emails == [Detail("a@x.test", []), Detail("b@x.test", [], preferred=True)]


def test_a_phone_number_may_be_a_uri():
    (phone,) = read("TEL;VALUE=uri;TYPE=cell:tel:+1-650-555-0142", version="4.0").phones
    assert phone == Detail("+1-650-555-0142", ["cell"])


def test_an_address_may_be_short_or_only_a_label():
    contact = read("ADR:;;1 Quay St", 'ADR;LABEL="2 Mill Rd^nLeeds":;;;;;;', "ADR:;;;;;;")
    assert contact.addresses == [
        Address(street="1 Quay St", types=[]),
        Address(street="2 Mill Rd\nLeeds", types=[]),
    ]


@pytest.mark.parametrize(
    ("line", "photo"),
    [
        (f"PHOTO;ENCODING=b;TYPE=JPEG:{PNG_BASE64}", Photo("inline", "image/png", len(PNG))),
        (f"PHOTO:data:image/png\\;base64\\,{PNG_BASE64}", Photo("inline", "image/png", len(PNG))),
        ("PHOTO;VALUE=uri:https://x.test/a.png", Photo("linked", url="https://x.test/a.png")),
        ("PHOTO:data:image/png", Photo("damaged")),
        ("PHOTO:", None),
    ],
)
def test_a_photo_is_described_by_what_it_is(line, photo):
    assert read(line).photo == photo


@pytest.mark.parametrize(
    ("line", "name"),
    [("N:Voss;Ada;M.;Dr.;", "Dr. Ada M. Voss"), ("ORG:Acme;Sales", "Acme"), ("TEL:110", "110")],
)
def test_a_card_without_a_formatted_name_is_still_called_something(line, name):
    data = f"BEGIN:VCARD\nFN: \n{line}\nEND:VCARD".encode()
    assert read_contact(card_in(data)).formatted_name == name
