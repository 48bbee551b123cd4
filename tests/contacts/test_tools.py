"""Behaviour that does not depend on the server: guards, limits, accounts and core's questions."""

import base64

import pytest

from tests.contacts.cards import PNG, card, id_of, names, only_card, unfolded
from tests.support.client import Dialog, connect

pytestmark = pytest.mark.anyio
on_radicale = pytest.mark.parametrize("dav_account", ["radicale"], indirect=True)

FIELDS = """formatted_name given_name family_name additional_names name_prefix name_suffix nickname
    organization department title role emails phones urls instant_messaging addresses birthday
    anniversary note categories raw_vcard"""
REPLACED = {
    "list_address_books": "",
    "get_server_info": "",
    "list_contacts": "address_books limit include_groups",
    "get_contact": "id",
    "search_contacts": "query fields address_books limit",
    "get_contact_photo": "id",
    "export_contacts": "ids address_book limit",
    "list_changes": "address_book sync_token limit",
    "list_groups": "address_books limit",
    "get_group": "id",
    "create_contact": f"address_book {FIELDS}",
    "update_contact": f"id confirm_token {FIELDS}",
    "delete_contact": "id confirm_token",
    "move_contact": "id destination confirm_token",
    "create_group": "address_book name note members",
    "update_group": "id name note add_members remove_members set_members confirm_token",
    "delete_group": "id confirm_token",
}
GROUP = "X-ADDRESSBOOKSERVER-KIND:group"


async def test_alone_it_has_the_replaced_servers_tools_and_essential_six():
    async with connect(alone="contacts") as davenport:
        tools = await davenport.tools()
    for name, parameters in REPLACED.items():
        assert set(parameters.split()) <= set(tools[name].input_schema["properties"]), name
    async with connect({"CARDDAV_ALLOW_TOOLS": "essential"}, alone="contacts") as davenport:
        assert set(await davenport.tools()) == {
            *("list_address_books", "list_contacts", "get_contact", "search_contacts"),
            *("create_contact", "update_contact"),
        }


async def test_its_own_command_takes_the_replaced_servers_settings(radicale):
    radicale.seed_cards([card("Ada Voss"), card("Ben Okoro")])
    radicale.client.add_card(card("Cy Work"), radicale.client.make_book("Work"))
    env = radicale.env | {
        "CARDDAV_URL": radicale.book,
        "CARDDAV_MAX_CONTACTS": "1",
        "CARDDAV_READ_ONLY": "Yes",
        "CARDDAV_DENY_TOOLS": "export_*",
    }
    async with connect(env, alone="contacts", stdio=True) as davenport:
        listed = await davenport.call("list_contacts")
        assert (names(listed), listed["total"]) == (["Ada Voss"], 2)
        assert not {"create_contact", "export_contacts"} & set(await davenport.tools())
        assert "sync-collection" in str(await davenport.call("get_server_info"))


async def test_a_question_names_fields_and_never_quotes_the_card(radicale):
    radicale.client.add_card(card("Ada Voss"))
    dialog = Dialog()
    async with connect(radicale.env, dialog=dialog) as davenport:
        id = await id_of(davenport, "Ada")
        done = await davenport.call("contacts_update", id=id, family_name="Lind", title="Buyer")
    (question,) = dialog.questions
    assert "Change 1 contact (name, title)" in question
    assert not any(word in question for word in ("Ada", "Lind", "Buyer"))
    assert "formatted_name" in done["reminder"]
    assert {"FN:Ada Voss", "N:Lind;Ada;;;"} <= set(unfolded(only_card(radicale)))


@on_radicale
async def test_a_write_with_nothing_to_do_asks_nobody(dav_account, davenport):
    dav_account.client.add_card(card("Ada Voss", "TITLE:Buyer"))
    id = await id_of(davenport, "Ada")
    for done in (
        await davenport.call("contacts_update", id=id, title="Buyer", clear=["note"]),
        await davenport.call("contacts_move", id=id, destination="Contacts"),
    ):
        assert (done["status"], done["unchanged"], "change_id" in done) == ("done", True, False)


@on_radicale
async def test_a_wrong_call_is_refused_and_changes_nothing(dav_account, davenport):
    dav_account.seed_cards([card("Ada Voss"), card("Choir", GROUP)])
    dav_account.client.add_card(card("Cy Work"), dav_account.client.make_book("Work"))
    ada, cy = await id_of(davenport, "Ada"), await id_of(davenport, "Cy")
    group = (await davenport.call("contacts_list_groups"))["groups"][0]["id"]
    before = dav_account.client.cards()

    for tool, arguments in [
        ("create", {"address_book": "Contacts", "note": "Nobody"}),
        ("create", {"formatted_name": "Which book?"}),
        ("create", {"address_book": "Contacts", "formatted_name": "A\r\nEMAIL:x@example.org"}),
        ("create", {"address_book": "Contacts", "title": "A", "raw_vcard": card("B").decode()}),
        ("update", {"id": ada}),
        ("update", {"id": ada, "note": "x" * 8193}),
        ("update", {"id": group, "title": "Boss"}),
        ("delete", {"id": group}),
        ("delete_group", {"id": ada}),
        ("get_group", {"id": ada}),
        ("update_group", {"id": group, "set_members": []}),
        ("update_group", {"id": group, "set_members": [ada], "add_members": [ada]}),
        ("update_group", {"id": group, "add_members": [cy]}),
        ("update_group", {"id": group, "add_members": [group]}),
        ("export", {}),
        ("export", {"ids": [ada], "address_book": "Contacts"}),
    ]:
        error = await davenport.error(f"contacts_{tool}", **arguments)
        assert error.code == "invalid_input", (tool, arguments, error.text)
    assert dav_account.client.cards() == before


@on_radicale
async def test_members_are_set_and_cleared_with_their_names_in_the_preview(dav_account, davenport):
    dav_account.seed_cards([card("Ada Voss"), card("Ben Okoro"), card("Cy Lund")])
    ada, ben, cy = [await id_of(davenport, name) for name in ("Ada", "Ben", "Cy")]
    id = (await davenport.call("contacts_create_group", name="Club", members=[ada, ben]))["id"]

    asked = await davenport.call("contacts_update_group", id=id, set_members=[ben, cy])
    assert asked["preview"]["changes"] == [
        {"field": "members removed", "before": "Ada Voss"},
        {"field": "members added", "after": "Cy Lund"},
    ]
    await davenport.confirm("contacts_update_group", id=id, set_members=[ben, cy])
    group = await davenport.call("contacts_get_group", id=id)
    assert names(group, "members") == ["Ben Okoro", "Cy Lund"]
    await davenport.confirm("contacts_update_group", id=id, clear=["set_members"])
    assert not any(b"MEMBER" in data for data in dav_account.client.cards().values())


@on_radicale
async def test_nothing_reaches_past_the_allow_list(dav_account, davenport):
    private = dav_account.client.make_book("Private")
    secret = ("EMAIL:ada@example.org", "BDAY:1990-01-01")
    dav_account.client.add_card(card("Ada Hidden", *secret, uid="hidden"), private)
    member = "X-ADDRESSBOOKSERVER-MEMBER:urn:uuid:hidden"
    dav_account.seed_cards([card("Ada Voss", secret[0]), card("Choir", GROUP, member)])
    hidden, ada = await id_of(davenport, "Hidden"), await id_of(davenport, "Voss")
    group = (await davenport.call("contacts_list_groups"))["groups"][0]["id"]

    async with connect(dav_account.env | {"CARDDAV_ADDRESSBOOKS": "contacts"}) as narrow:
        for tool, arguments in [
            ("contacts_get_group", {"id": group}),
            ("contacts_find_duplicates", {}),
            ("contacts_birthdays", {"days": 366}),
            ("contacts_list_changes", {}),
            ("contacts_create", {"emails": ["ada@example.org"]}),
            ("person", {"query": hidden}),
        ]:
            told = str(await narrow.call(tool, **arguments))
            assert "Hidden" not in told, tool
        for tool, arguments in [
            ("update_group", {"id": group, "add_members": [hidden]}),
            ("create_group", {"name": "Club", "members": [hidden]}),
            ("move", {"id": ada, "destination": private}),
            ("export", {"ids": [hidden]}),
            ("delete", {"id": hidden}),
        ]:
            assert (await narrow.error(f"contacts_{tool}", **arguments)).code == "not_found", tool


def configure(folder, home, work, more_for_work=""):
    tables = (
        f'[accounts.{name}.contacts]\nurl = "{each.url}"\nusername = "{each.user}"\n'
        f'password = "{each.password}"\n'
        for name, each in {"home": home, "work": work}.items()
    )
    (folder / "config.toml").write_text("".join(tables) + more_for_work)
    (folder / "config.toml").chmod(0o600)


async def test_accounts_are_searched_as_one_and_a_card_moves_between_them(
    radicale, new_account, home
):
    other = new_account("radicale")
    clients = other.client.make_book("Clients")
    radicale.client.add_card(card("Ada Meier"))
    other.client.add_card(card("Ada Meyer"))
    original = radicale.client.cards()
    configure(home, radicale, other)

    async with connect() as davenport:
        assert names(await davenport.call("contacts_search", query="Ada")) == [
            "Ada Meier",
            "Ada Meyer",
        ]
        id = await id_of(davenport, "Meier")
        error = await davenport.error("contacts_create", address_book="Contacts", nickname="Bo")
        assert error.code == "invalid_input"

        done = await davenport.confirm("contacts_move", id=id, destination="Clients")
        assert radicale.client.cards() == {}
        assert [only_card(other, clients)] == list(original.values())
        assert done["id"] == await id_of(davenport, "Meier")
        await davenport.confirm("undo", change_id=done["change_id"])
        assert (radicale.client.cards(), other.client.cards(clients)) == (original, {})


async def test_long_things_are_paged_and_a_broken_card_costs_only_itself(new_account):
    account = new_account("icloud")
    photo = "PHOTO;ENCODING=b:" + base64.b64encode(PNG + bytes(120_000)).decode()
    account.seed_cards([card(f"Ada {n}", photo) for n in "123"])
    account.seed_cards([card("Ben Okoro", "NOTE:" + "word " * 3000 + "end"), b"not a card"])

    async with connect(account.env) as davenport:
        listed = await davenport.call("contacts_list")
        assert (listed["total"], listed["complete"]) == (4, False)
        exported = await davenport.call("contacts_export", address_book="Contacts", limit=4)
        assert (exported["count"], "next_cursor" in exported) == (2, True)
        id = await id_of(davenport, "Ben")
        first = await davenport.plain("contacts_get", id=id)
        rest = await davenport.plain("contacts_get", id=id, offset=first["next_offset"])
        assert (first["contact"]["note"] + rest["contact"]["note"]).split() == ["word"] * 3000 + [
            "end"
        ]


@on_radicale
async def test_person_tells_who_is_meant_or_offers_candidates(dav_account, davenport):
    emails = [f"EMAIL:jm{number}@example.org" for number in range(5)]
    dav_account.seed_cards(
        [
            card("Jürgen Müller", "TEL:+49 30 1234567", *emails),
            card("Petra Sand", "ORG:Müller AG", "EMAIL:petra@example.org.uk"),
            card("Petra Lind"),
        ]
    )
    id = await id_of(davenport, "Jürgen")

    for query in ("030 1234567", "Mueller", "JM4@example.org", id):
        found = await davenport.call("person", query=query)
        assert (found["contact"]["id"], len(found["addresses"])) == (id, 5), query
    candidates = (await davenport.call("person", query="Petra"))["candidates"]
    assert [each["name"] for each in candidates] == ["Petra Lind", "Petra Sand"]
    assert "contact" not in await davenport.call("person", query="petra@example.org")


@on_radicale
async def test_briefing_search_and_changes_include_contacts(dav_account, davenport):
    marker = (await davenport.call("changes_since"))["marker"]
    dav_account.seed_cards([card("Leap Day", "BDAY:2000-02-29"), card("Late", "BDAY:2000-06-01")])

    briefing = await davenport.call("briefing", date="2028-02-28")
    (birthday,) = briefing["birthdays"]
    assert (birthday["date"], birthday["turns"]) == ("2028-02-29", 28)
    assert names(await davenport.call("search", query="leap")) == ["Leap Day"]
    changes = await davenport.call("changes_since", marker=marker)
    assert sorted(names(changes, "added")) == ["Late", "Leap Day"]


async def test_a_new_contact_goes_to_the_default_book_of_the_settings(radicale):
    work = radicale.client.make_book("Work")
    async with connect(radicale.env | {"CARDDAV_DEFAULT_ADDRESSBOOK": "work"}) as davenport:
        await davenport.call("contacts_create", formatted_name="Ada Voss")
    assert "FN:Ada Voss" in unfolded(only_card(radicale, work))


async def test_the_account_that_sets_a_default_book_gets_a_new_contact(radicale, new_account, home):
    other = new_account("radicale")
    configure(home, radicale, other, 'default_addressbook = "Contacts"\n')
    async with connect() as davenport:
        await davenport.call("contacts_create", formatted_name="Ada Voss")
    assert (len(radicale.client.cards()), len(other.client.cards())) == (0, 1)
