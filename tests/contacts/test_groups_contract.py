"""Groups, in both conventions, on every server."""

import pytest

from tests.contacts.cards import card, id_of, names, stored_as_4, unfolded

pytestmark = pytest.mark.anyio

CONVENTIONS = {"apple": ("3.0", "X-ADDRESSBOOKSERVER-"), "standard": ("4.0", "")}


@pytest.mark.parametrize("convention", CONVENTIONS)
async def test_a_group_is_read_changed_and_restored(dav_account, davenport, convention):
    version, prefix = CONVENTIONS[convention]
    dav_account.seed_cards([card("Ada Voss", uid="ADA"), card("Ben Okoro", uid="urn:uuid:ben")])
    references = ["urn:uuid:ada", "mailto:ben@example.org", "urn:uuid:gone"]
    lines = [f"{prefix}KIND:group", *(f"{prefix}MEMBER:{each}" for each in references)]
    url = dav_account.client.add_card(card("Choir", *lines, version=version))
    original = stored_as_4(dav_account, url)
    ada, ben = await id_of(davenport, "Ada"), await id_of(davenport, "Ben")

    (listed,) = (await davenport.call("contacts_list_groups"))["groups"]
    group = await davenport.call("contacts_get_group", id=listed["id"])
    assert (listed["name"], listed["member_count"]) == ("Choir", 3)
    assert names(group, "members") == ["Ada Voss"]
    assert group["unresolved_members"] == references[1:]

    done = await davenport.confirm(
        "contacts_update_group",
        id=listed["id"],
        name="Singers",
        add_members=[ben],
        remove_members=[ada, "urn:uuid:gone"],
    )
    stored = unfolded(
        stored_as_4(dav_account, url) if version == "4.0" else dav_account.client.read(url)
    )
    assert [line for line in stored if "MEMBER" in line] == [
        f"{prefix}MEMBER:mailto:ben@example.org",
        f"{prefix}MEMBER:urn:uuid:ben",
    ]
    assert "FN:Singers" in stored
    await davenport.confirm("undo", change_id=done["change_id"])
    assert stored_as_4(dav_account, url) == original

    done = await davenport.confirm("contacts_delete_group", id=listed["id"])
    assert len(dav_account.client.cards()) == 2
    await davenport.confirm("undo", change_id=done["change_id"])
    assert stored_as_4(dav_account, url) == original


@pytest.mark.parametrize("convention", CONVENTIONS)
async def test_a_new_group_follows_the_books_convention(dav_account, davenport, convention):
    version, prefix = CONVENTIONS[convention]
    dav_account.client.add_card(card("Ada Voss", uid="ada"))
    dav_account.client.add_card(card("Choir", f"{prefix}KIND:group", version=version))
    before = set(dav_account.client.children(dav_account.book))
    members = [await id_of(davenport, "Ada")]

    done = await davenport.call(
        "contacts_create_group",
        address_book="Contacts",
        name="Club",
        note="Fridays",
        members=members,
    )

    (url,) = set(dav_account.client.children(dav_account.book)) - before
    stored = unfolded(
        stored_as_4(dav_account, url) if version == "4.0" else dav_account.client.read(url)
    )
    assert {f"{prefix}KIND:group", f"{prefix}MEMBER:urn:uuid:ada"} <= set(stored)
    group = await davenport.call("contacts_get_group", id=done["id"])
    assert (group["group"]["note"], names(group, "members")) == ("Fridays", ["Ada Voss"])
