"""What every server must give when contacts are read."""

import pytest

from tests.contacts.cards import PNG, PNG_BASE64, card, id_of, names
from tests.support.client import connect

pytestmark = pytest.mark.anyio


async def test_books_are_listed_counted_and_named_in_every_way(dav_account, davenport):
    work = dav_account.client.make_book("Work", "office")
    dav_account.client.add_card(card("Ada Voss"))
    dav_account.client.add_card(card("Ben Okoro"), work)

    books = (await davenport.call("contacts_list_books"))["address_books"]
    book = next(book for book in books if book["name"] == "Work")
    assert book["contacts"] == 1
    for name in (book["id"], book["path"], work, "office", "work"):
        assert names(await davenport.call("contacts_list", address_books=[name])) == ["Ben Okoro"]
    both = (await davenport.call("contacts_list"))["contacts"]
    assert [contact["address_book"] for contact in both] == ["Contacts", "Work"]
    assert (await davenport.error("contacts_list", address_books=["Club"])).code == "not_found"


async def test_a_list_pages_by_name_and_leaves_out_groups(dav_account, davenport):
    people = ["Ada Voss", "ben Okoro", "Émile Roux", "Fay Lin", "Zoë Brandvik"]
    dav_account.seed_cards([card(name) for name in reversed(people)])
    dav_account.client.add_card(card("Choir", "X-ADDRESSBOOKSERVER-KIND:group"))

    first = await davenport.call("contacts_list", limit=3)
    rest = await davenport.call("contacts_list", limit=3, cursor=first["next_cursor"])
    assert names(first) + names(rest) == people
    assert (first["total"], rest["total"], "next_cursor" in rest) == (5, 5, False)
    everything = (await davenport.call("contacts_list", include_groups=True))["contacts"]
    assert [each["formatted_name"] for each in everything if each.get("group")] == ["Choir"]


async def test_a_contact_is_found_in_short_and_read_in_full(dav_account, davenport):
    lines = [
        "ORG:Nordlicht GmbH;Sales",
        "TITLE:Buyer",
        "item1.EMAIL;TYPE=INTERNET:jm@nordlicht.example",
        "item1.X-ABLabel:Office",
        "TEL;TYPE=CELL,PREF:+49 30 1234567",
        "ADR;TYPE=HOME:;;Am Hang 3;Berlin;;10115;Germany",
        "BDAY:1981-04-15",
        "NOTE:Two lines\\nof text\\, here",
        f"PHOTO;ENCODING=b;TYPE=PNG:{PNG_BASE64}",
        "X-LOCKER:17",
    ]
    dav_account.seed_cards([card("Jürgen Müller", *lines), card("Jurek Miller")])

    for query in ("Muller", "mueller jürgen", "030 1234567", "jm@nordlicht.example", "Nordlihct"):
        assert names(await davenport.call("contacts_search", query=query)) == ["Jürgen Müller"]
    (short,) = (await davenport.call("contacts_search", query="müll"))["contacts"]
    contact = (await davenport.plain("contacts_get", id=short["id"]))["contact"]

    assert short["partial"] is True
    assert short["phones"] == [{"value": "+49 30 1234567", "types": ["cell"], "preferred": True}]
    assert contact["phones"] == short["phones"]
    assert contact["name"] == {"family": "Müller", "given": "Jürgen"}
    assert (contact["organization"], contact["department"]) == ("Nordlicht GmbH", "Sales")
    assert contact["emails"] == [{"value": "jm@nordlicht.example", "label": "Office"}]
    assert contact["addresses"][0]["postal_code"] == "10115"
    assert contact["birthday"] == {"year": 1981, "month": 4, "day": 15}
    assert contact["note"] == "Two lines\nof text, here"
    assert contact["photo"] == {"kind": "inline", "type": "image/png", "bytes": len(PNG)}
    assert contact["other"] == [{"name": "X-LOCKER", "value": "17"}]


async def test_a_vcard_4_is_read_with_its_photo(dav_account, davenport):
    lines = ["TEL;VALUE=uri:tel:+1-650-555-0142", f"PHOTO:data:image/png;base64,{PNG_BASE64}"]
    dav_account.client.add_card(card("Noor Haddad", *lines, "BDAY:--0229", version="4.0"))

    id = await id_of(davenport, "(650) 555 0142")
    contact = (await davenport.call("contacts_get", id=id))["contact"]

    assert contact["phones"][0]["value"] == "+1-650-555-0142"
    assert contact["birthday"] == {"month": 2, "day": 29}
    assert contact["photo"] == {"kind": "inline", "type": "image/png", "bytes": len(PNG)}


async def test_each_read_sees_what_another_program_just_did(dav_account, davenport):
    url = dav_account.client.add_card(card("Ada Voss", uid="ada"))
    id = await id_of(davenport, "Voss")

    dav_account.client.store(url, card("Ada Lindqvist", uid="ada"))
    assert await id_of(davenport, "Lindqvist") == id
    assert names(await davenport.call("contacts_search", query="Voss")) == []

    dav_account.client.store(url, card("Ada Marchetti-Lund", uid="ada"))
    contact = (await davenport.call("contacts_get", id=id))["contact"]
    assert contact["formatted_name"] == "Ada Marchetti-Lund"

    dav_account.client.add_card(card("Ben Okoro"), dav_account.client.make_book("New"))
    dav_account.client.remove(url)
    assert (await davenport.error("contacts_get", id=id)).code == "not_found"
    assert names(await davenport.call("contacts_list")) == ["Ben Okoro"]


async def test_an_id_works_with_a_cold_mirror(dav_account, davenport):
    dav_account.client.add_card(card("Ada Voss"), name="ada+voss@home.vcf")
    id = await id_of(davenport, "Voss")

    async with connect(dav_account.env | {"DAVENPORT_MIRROR": "memory"}) as cold:
        assert (await cold.call("contacts_get", id=id))["contact"]["formatted_name"] == "Ada Voss"


async def test_the_allow_list_hides_what_a_freer_process_mirrored(dav_account, davenport):
    private = dav_account.client.make_book("Private", "private")
    dav_account.client.add_card(card("Ada Voss"))
    dav_account.client.add_card(card("Ada Hidden"), private)
    hidden = await id_of(davenport, "Hidden")

    segment = dav_account.book.rstrip("/").rpartition("/")[2]
    async with connect(dav_account.env | {"CARDDAV_ADDRESSBOOKS": segment}) as narrow:
        found = await narrow.call("contacts_search", query="Ada")
        assert (names(found), found["total"]) == (["Ada Voss"], 1)
        assert names(await narrow.call("contacts_list")) == ["Ada Voss"]
        assert (await narrow.call("contacts_list_books"))["count"] == 1
        assert (await narrow.error("contacts_get", id=hidden)).code == "not_found"


async def test_a_warm_read_is_one_round_trip(radicale):
    radicale.client.make_book("Work")
    radicale.seed_cards([card("Ada Voss"), card("Ben Okoro")])
    with radicale.proxied(latency=0.02) as proxy:
        async with connect(proxy.env) as davenport:
            id = await id_of(davenport, "Voss")
            await davenport.call("contacts_list")
            for tool, arguments in {
                "contacts_list_books": {},
                "contacts_list": {},
                "contacts_search": {"query": "okoro"},
                "contacts_get": {"id": id},
            }.items():
                proxy.reset()
                await davenport.call(tool, **arguments)
                assert proxy.round_trips == 1, tool


async def test_a_photo_comes_as_an_image_and_a_link_is_only_reported(dav_account, davenport):
    with dav_account.proxied() as elsewhere:
        link = f"{elsewhere.env['CARDDAV_URL']}ben.png"
        dav_account.client.add_card(card("Ada Voss", f"PHOTO;ENCODING=b;TYPE=JPEG:{PNG_BASE64}"))
        dav_account.client.add_card(card("Ben Okoro", f"PHOTO;VALUE=uri:{link}"))

        inline = await davenport.raw("contacts_get_photo", id=await id_of(davenport, "Ada"))
        linked = await davenport.raw("contacts_get_photo", id=await id_of(davenport, "Ben"))

        assert elsewhere.connections == 0
    (image,) = [block for block in inline.content if block.type == "image"]
    assert (image.mime_type, image.data) == ("image/png", PNG_BASE64)
    assert [block.type for block in linked.content] == ["text"]
    assert linked.structured_content["photo"] == {"kind": "linked", "url": link}


async def test_an_export_is_exactly_what_the_server_has(dav_account, davenport):
    people = ["Ada Voss", "Ben Okoro", "Zoë <b>Lin</b>"]
    urls = [dav_account.client.add_card(card(name, "NOTE:![a](b)\\nc")) for name in people]
    stored = [dav_account.client.read(url).decode() for url in urls]

    first = await davenport.call("contacts_export", address_book="Contacts", limit=2)
    rest = await davenport.call(
        "contacts_export", address_book="Contacts", limit=2, cursor=first["next_cursor"]
    )
    exported = first["vcards"] + rest["vcards"]
    assert [each["vcard"] for each in exported] == stored
    by_id = await davenport.call("contacts_export", ids=[exported[2]["id"], exported[0]["id"]])
    assert by_id["vcards"] == [exported[2], exported[0]]


async def test_changes_are_paged_and_each_is_told_once(dav_account, davenport):
    async def follow(token=""):
        told = []
        while True:
            page = await davenport.call(
                "contacts_list_changes", address_book="Contacts", sync_token=token, limit=2
            )
            kinds = ("added", "changed", "removed")
            told += [(k, each.get("formatted_name")) for k in kinds for each in page.get(k, ())]
            token = page["sync_token"]
            if not page.get("more"):
                return sorted(told, key=str), token

    urls = [dav_account.client.add_card(card(name, uid=name)) for name in ("Ada", "Ben", "Cy")]
    told, token = await follow()
    assert told == [("added", "Ada"), ("added", "Ben"), ("added", "Cy")]

    dav_account.client.store(urls[0], card("Ada Voss", uid="Ada"))
    dav_account.client.remove(urls[1])
    dav_account.client.add_card(card("Dee"))
    dav_account.client.add_card(card("Elsewhere"), dav_account.client.make_book("Work"))
    told, token = await follow(token)
    assert told == [("added", "Dee"), ("changed", "Ada Voss"), ("removed", None)]
    assert (await follow(token))[0] == []


async def test_birthdays_run_over_the_years_end_and_keep_29_february(dav_account, davenport, today):
    days = {"Eve": "1990-12-31", "Jan": "1604-01-02", "Leap": "2000-02-29", "Past": "1990-12-29"}
    dav_account.seed_cards([card(name, f"BDAY:{day}") for name, day in days.items()])
    today("2026-12-30")

    soon = (await davenport.call("contacts_birthdays", days=60))["birthdays"]

    assert [(b["formatted_name"], b["date"], b["in_days"], b.get("turns")) for b in soon] == [
        ("Eve", "2026-12-31", 1, 36),
        ("Jan", "2027-01-02", 3, None),
        ("Leap", "2027-02-28", 60, 27),
    ]
    assert soon[1]["birthday"] == {"month": 1, "day": 2}


async def test_duplicates_come_likeliest_first_and_a_household_stays_apart(dav_account, davenport):
    dav_account.seed_cards(
        [
            card("Jürgen Müller", "EMAIL:JM@example.org", "TEL:+49 30 1234567"),
            card("Mueller Juergen", "EMAIL:jm@example.org"),
            card("Petra Sand", "TEL:030 1234567"),
            card("Ada Voss", "TEL:110"),
            card("Ben Okoro", "TEL:110"),
        ]
    )

    first = await davenport.call("contacts_find_duplicates", limit=1)
    rest = await davenport.call("contacts_find_duplicates", limit=1, cursor=first["next_cursor"])

    assert [(each["same"], names(each)) for each in first["duplicates"] + rest["duplicates"]] == [
        (["email", "name"], ["Jürgen Müller", "Mueller Juergen"]),
        (["phone"], ["Jürgen Müller", "Petra Sand"]),
    ]
    assert (first["total"], "next_cursor" in rest) == (2, False)
