"""What every server must hold after a contact is written, and after that is undone."""

import pytest

from tests.contacts.cards import (
    PNG_BASE64,
    card,
    id_of,
    names,
    only_card,
    stored_as_4,
    unfolded,
)

pytestmark = pytest.mark.anyio

RICH = card(
    "Tam Quell",
    "item1.TEL;TYPE=pref:+44 7700 900123",
    "item1.X-ABLabel:Boat",
    "EMAIL;TYPE=INTERNET:tam@example.org",
    "TITLE:Skipper",
    "NOTE:First",
    "BDAY;X-APPLE-OMIT-YEAR=1604:1604-08-23",
    "X-LOCKER;X-ROW=b:17",
    f"PHOTO;ENCODING=b;TYPE=PNG:{PNG_BASE64}",
)


def content(data):
    """Cyrus stamps each card that it is given."""
    return {line for line in unfolded(data) if not line.startswith(("REV:", "PRODID:"))}


async def test_a_created_contact_has_every_field_and_undo_removes_it(dav_account, davenport):
    done = await davenport.call(
        "contacts_create",
        address_book=dav_account.book,
        given_name="Zoë",
        family_name="O'Hara; Jr",
        nickname="Zo",
        organization="Smith, Jones & Co",
        department="Legal",
        title="Partner",
        emails=[{"value": "zoe@example.org", "type": "work"}],
        phones=[{"value": "+353 1 676 0366", "type": "Holiday home"}],
        urls=[{"value": "https://example.org/zoe"}],
        instant_messaging=[{"value": "xmpp:zoe@chat.example"}],
        addresses=[{"type": "home", "street": "1 Quay St\nFlat 2", "locality": "Cork"}],
        birthday={"month": 2, "day": 29},
        anniversary={"year": 2010, "month": 6, "day": 5},
        note="One\nEND:VCARD\nC:\\new",
        categories=["Choir", "Work"],
    )

    assert "FN:Zoë O'Hara\\; Jr" in unfolded(only_card(dav_account))
    contact = (await davenport.plain("contacts_get", id=done["id"]))["contact"]
    del contact["id"], contact["uid"]
    assert contact == {
        "formatted_name": "Zoë O'Hara; Jr",
        "name": {"family": "O'Hara; Jr", "given": "Zoë"},
        "nickname": "Zo",
        "organization": "Smith, Jones & Co",
        "department": "Legal",
        "title": "Partner",
        "emails": [{"value": "zoe@example.org", "types": ["work"]}],
        "phones": [{"value": "+353 1 676 0366", "label": "Holiday home"}],
        "urls": [{"value": "https://example.org/zoe"}],
        "instant_messaging": [{"value": "xmpp:zoe@chat.example"}],
        "addresses": [{"street": "1 Quay St\nFlat 2", "locality": "Cork", "types": ["home"]}],
        "birthday": {"month": 2, "day": 29},
        "anniversary": {"year": 2010, "month": 6, "day": 5},
        "note": "One\nEND:VCARD\nC:\\new",
        "categories": ["Choir", "Work"],
        "address_book": "Contacts",
    }
    await davenport.confirm("undo", change_id=done["change_id"])
    assert dav_account.client.cards() == {}


async def test_creating_reports_likely_duplicates_and_refuses_a_uid_twice(dav_account, davenport):
    dav_account.client.add_card(RICH)
    known = await id_of(davenport, "Quell")
    book = dav_account.book

    done = await davenport.call(
        "contacts_create", address_book=book, formatted_name="Quell, Tam", phones=["07700 900123"]
    )
    assert done["likely_duplicates"] == [
        {"id": known, "formatted_name": "Tam Quell", "same": ["name", "phone"]}
    ]
    error = await davenport.error("contacts_create", address_book=book, raw_vcard=RICH.decode())
    assert (error.code, len(dav_account.client.cards())) == ("conflict", 2)


async def test_an_update_changes_only_its_lines_and_is_undone(dav_account, davenport):
    url = dav_account.client.add_card(RICH)
    original = dav_account.client.read(url)
    id = await id_of(davenport, "Quell")

    done = await davenport.confirm(
        "contacts_update",
        id=id,
        title=None,
        append_note="Second",
        add_phones=[{"value": "020 7946 0011", "type": "home"}],
        remove_emails=["TAM@example.org"],
    )

    old, new = content(original), content(dav_account.client.read(url))
    assert old - new == {"TITLE:Skipper", "NOTE:First", "EMAIL;TYPE=INTERNET:tam@example.org"}
    assert new - old == {"NOTE:First\\nSecond", "TEL;TYPE=HOME:020 7946 0011"}
    assert await id_of(davenport, "+44 20 7946 0011") == done["id"] == id
    await davenport.confirm("undo", change_id=done["change_id"])
    assert dav_account.client.read(url) == original


async def test_a_vcard_4_keeps_its_version_and_photo_through_every_write(dav_account, davenport):
    photo = f"PHOTO:data:image/png;base64,{PNG_BASE64}"
    url = dav_account.client.add_card(card("Noor Haddad", photo, "GENDER:F", version="4.0"))
    original = stored_as_4(dav_account, url)
    id = await id_of(davenport, "Noor")

    await davenport.confirm("contacts_update", id=id, title="Pilot")
    edited = stored_as_4(dav_account, url)
    assert content(edited) == content(original) | {"TITLE:Pilot"}
    assert PNG_BASE64 in "".join(unfolded(edited))
    deleted = await davenport.confirm("contacts_delete", id=id)
    await davenport.confirm("undo", change_id=deleted["change_id"])
    assert stored_as_4(dav_account, url) == edited


async def test_a_raw_card_replaces_all_but_the_uid(dav_account, davenport):
    dav_account.client.add_card(card("Ada Voss", "TITLE:Buyer", uid="kept"))
    raw = card("Ada Lind", "ROLE:Lead", uid="other").decode()

    await davenport.confirm("contacts_update", id=await id_of(davenport, "Ada"), raw_vcard=raw)

    assert content(only_card(dav_account)) == content(card("Ada Lind", "ROLE:Lead", uid="kept"))


async def test_a_deletion_is_undone_to_the_same_card_and_id(dav_account, davenport):
    dav_account.client.add_card(RICH)
    original, id = dav_account.client.cards(), await id_of(davenport, "Quell")

    done = await davenport.confirm("contacts_delete", id=id)
    assert dav_account.client.cards() == {}
    assert names(await davenport.call("contacts_list")) == []

    assert (await davenport.confirm("undo", change_id=done["change_id"]))["id"] == id
    assert dav_account.client.cards() == original


async def test_a_move_gives_a_new_id_and_is_undone(dav_account, davenport):
    work = dav_account.client.make_book("Work")
    dav_account.client.add_card(RICH)
    original, id = dav_account.client.cards(), await id_of(davenport, "Quell")

    done = await davenport.confirm("contacts_move", id=id, destination="Work")
    assert dav_account.client.cards() == {}
    assert [only_card(dav_account, work)] == list(original.values())
    assert await id_of(davenport, "Quell") == done["id"]
    assert (await davenport.error("contacts_get", id=id)).code == "not_found"

    await davenport.confirm("undo", change_id=done["change_id"])
    assert (dav_account.client.cards(), dav_account.client.cards(work)) == (original, {})


async def test_undo_spares_what_another_program_wrote_since(dav_account, davenport):
    url = dav_account.client.add_card(card("Ada Voss", uid="ada"))
    done = await davenport.confirm("contacts_update", id=await id_of(davenport, "Ada"), role="Lead")
    dav_account.client.store(url, card("Ada Lindqvist", uid="ada"))

    assert (await davenport.error("undo", change_id=done["change_id"])).code == "conflict"
    assert "FN:Ada Lindqvist" in unfolded(only_card(dav_account))
