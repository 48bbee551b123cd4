"""Faults that other DAV clients have shipped, each against a stand-in that has the cause."""

import asyncio
import json
from pathlib import Path

import pytest

from davenport import Conflict, Forbidden, Unreachable
from davenport_dav import directory, freshness, mirror
from davenport_dav.download import Downloader
from davenport_dav.hrefs import member_name
from davenport_dav.multistatus import parse
from davenport_dav.steps import Create, Delete, Replace
from davenport_dav.store import Selection
from tests.dav.harness import calendars, card, event, opened
from tests.dav.test_sync import MARCH
from tests.servers.dav_protocol import CAL, DAV, Request, Stored, tag
from tests.servers.dav_stand_ins import Nextcloud
from tests.support.client import connect

pytestmark = pytest.mark.anyio
EXCHANGES = Path(__file__).parents[1] / "data" / "nextcloud" / "exchanges.jsonl"


@pytest.mark.parametrize(
    "habits",
    [
        {"href_form": "url"},
        {"href_form": "relative"},
        {"etag_header": "W/{}"},
        {"etag_header": "{}-gzip"},
        {"etag_header": ""},
        {"quotes_etags": False},
        {"script": "/caldav.php"},
        {"rejects_tokens": True},
        {"sync_page": 2},
        {"has_sync": False},
        {"has_sync": False, "has_ctag": False},
        {"has_multiget": False},
    ],
    ids=str,
)
async def test_reads_and_conditional_writes_are_right_on_a_server_with(icloud, habits):
    vars(icloud.habits).update(habits)
    other = icloud.client
    urls = {name: other.add_card(card(name), name=f"{name} @+%40é") for name in "ABCDE"}
    async with opened(icloud.env) as books:
        assert await books.titles() == list("ABCDE")
        other.remove(urls["A"])
        other.store(urls["B"], card("F", uid="B"))
        other.add_card(card("G"))
        assert await books.titles() == list("CDEFG")
        edit = await books.apply(Replace(await books.whole("C"), card("H", uid="C")))
        await books.apply(Delete(await books.whole("D")))
        assert await books.titles() == list("EFGH")
        assert other.read(urls["C"]) == card("H", uid="C")
        await books.undo(edit)
        assert other.read(urls["C"]) == card("C")
        assert not books.gaps
    ours = [each for each in icloud.requests if each.headers["user-agent"] == "Davenport"]
    assert all("if-match" in each.headers for each in ours if each.method in ("PUT", "DELETE"))
    assert all(each.headers["accept-encoding"] == "identity" for each in ours)
    assert not any(b"limit" in each.body for each in ours)
    asking = [each for each in ours if each.method in ("PROPFIND", "REPORT")]
    assert all("/xml" in each.headers["content-type"] for each in asking)


async def test_a_book_without_a_display_name_goes_by_its_path(icloud):
    del icloud.folder(icloud.book).properties[DAV + "displayname"]
    async with connect(icloud.env) as d:
        made = await d.call("contacts_create", formatted_name="Ann", address_book="contacts")
        assert (await d.plain("contacts_get", id=made["id"]))["contact"][
            "address_book"
        ] == "contacts"


async def test_a_card_that_the_server_renames_and_gives_another_uid_keeps_a_working_id(icloud):
    icloud.habits.names_items = True
    async with connect(icloud.env) as d:
        made = await d.call("contacts_create", formatted_name="Ann")
        assert (await d.plain("contacts_get", id=made["id"]))["contact"]["formatted_name"] == "Ann"
        await d.confirm("contacts_delete", id=made["id"])
    assert icloud.client.cards() == {}


async def test_a_write_answered_with_see_other_is_looked_up_and_not_sent_again(icloud):
    icloud.habits.write_status = 303
    async with connect(icloud.env) as d:
        assert (await d.call("contacts_create", formatted_name="Ann"))["status"] == "done"
    assert [each.method for each in icloud.requests].count("PUT") == 1


async def test_without_any_etag_reads_stay_fresh_and_nothing_is_overwritten(icloud):
    icloud.habits.has_etags = False
    url = icloud.client.add_card(card("Ann"))
    async with opened(icloud.env) as books:
        await books.titles()
        icloud.client.store(url, card("Anna", uid="Ann"))
        with pytest.raises(Forbidden, match="ETag"):
            await books.apply(Delete(await books.whole("Anna")))
    assert len(icloud.client.cards()) == 1


async def test_a_new_item_is_named_by_a_uuid_and_not_its_uid(icloud):
    async with opened(icloud.env) as books:
        await books.apply(Create(await books.store.collection(None), card("A", uid="../a@b+c")))
    [name] = icloud.folder(icloud.book).items
    assert len(name) == 40 and name.endswith(".vcf")


async def test_a_redirect_keeps_the_method_and_the_body(icloud):
    icloud.habits.redirect = "/.well-known/carddav", icloud.protocol.principal
    async with opened(icloud.env, url=icloud.url + "welcome") as books:
        assert len(await books.store.collections()) == 1


async def test_a_redirect_to_another_origin_gets_no_credentials(icloud):
    with icloud.proxied() as elsewhere:
        icloud.habits.redirect = "/", elsewhere.env["CARDDAV_URL"]
        async with opened(icloud.env) as books:
            with pytest.raises(Forbidden, match="origin"):
                await books.titles()
        assert elsewhere.connections == 0


async def test_without_a_principal_a_collection_or_a_home_will_do(icloud):
    icloud.habits.has_principal = False
    icloud.client.add_card(card("Ann"))
    for url in (icloud.book, icloud.book_home):
        async with opened(icloud.env, url=url) as books:
            assert await books.titles() == ["Ann"]


async def test_an_account_that_has_moved_is_found_again(icloud):
    icloud.client.add_card(card("Ann"))
    async with opened(icloud.env) as books:
        await books.titles()
        icloud.protocol.homes = "/moved/", icloud.protocol.homes[1]
        icloud.protocol.folders = {"/moved/card/": icloud.folder(icloud.book)}
        icloud.protocol.folders["/moved/card/"].properties.clear()
        assert await books.titles() == ["Ann"]
        assert [each.name for each in await books.store.collections()] == ["card"]


async def test_a_remembered_discovery_is_renewed_behind_a_later_call(icloud, monkeypatch):
    async with opened(icloud.env) as books:
        await books.titles()
        first = await books.store.principal()
        monkeypatch.setattr(directory, "_REDISCOVER_SECONDS", 0)
        await books.titles()
        async with asyncio.timeout(30):
            while (await books.store.principal()).discovered == first.discovered:
                await asyncio.sleep(0.01)


@pytest.mark.parametrize("escaped", [False, True])
async def test_bytes_that_xml_cannot_carry_spoil_nothing(icloud, escaped):
    icloud.habits.escapes_controls = escaped
    odd = {"Zoe": card("Zoe", "NOTE:a\x0bb"), "René": card("René").decode().encode("cp1252")}
    icloud.seed_cards([card("Ann"), *odd.values()])
    icloud.folder(icloud.book).properties[DAV + "displayname"] = "Con\x01tacts"
    async with opened(icloud.env) as books:
        ids = await books.ids(within=Selection(["Contacts"]))
        assert sorted(ids) == ["Ann", "René", "Zoe"]
        for title, data in odd.items():
            assert (await books.store.item(ids[title])).data == data


async def test_an_item_that_breaks_the_server_is_left_out_and_tried_again(icloud):
    icloud.seed_cards(card(f"C{n}") for n in range(12))
    icloud.client.add_card(card("Bad"), name="bad.vcf")
    icloud.habits.chokes_on = "bad.vcf"
    async with opened(icloud.env) as books:
        assert len(await books.titles()) == 12
        assert "could not be read" in books.gaps[0].reason
        icloud.habits.chokes_on = ""
        await books.store.sync(lambda *_: None)
        assert len(await books.titles()) == 13


async def test_a_listing_cut_short_deletes_nothing(icloud):
    icloud.client.add_card(card("Ann"))
    async with opened(icloud.env) as books:
        await books.titles()
        icloud.habits.cuts_listings = True
        assert await books.titles() == ["Ann"]
        assert books.gaps[0].stale_since
    async with calendars(icloud.env) as reader:
        with pytest.raises(Unreachable):
            await reader.titles()


async def test_a_server_restored_from_a_backup_is_compared_afresh(nextcloud):
    nextcloud.seed_cards(map(card, "ABC"))
    async with opened(nextcloud.env) as books:
        await books.titles()
        folder = nextcloud.folder(nextcloud.book)
        del folder.items[folder.log.pop()]
        assert await books.titles() == ["A", "B"]


async def test_the_server_is_asked_for_a_closed_time_range_and_never_for_text(icloud, monkeypatch):
    monkeypatch.setattr(freshness, "BATCH", 0)
    icloud.client.add_event(event("Now"))
    async with calendars(icloud.env) as reader:
        assert await reader.titles(window=MARCH) == ["Now"]
    [query] = [each.xml for each in icloud.requests if b"calendar-query" in each.body]
    *_, last = query.iter()
    assert last.attrib == {"start": "20270228T000000Z", "end": "20270309T000000Z"}
    assert not list(query.iter(CAL + "prop-filter"))


async def test_a_time_range_query_that_hangs_is_overtaken_by_the_fill(icloud, monkeypatch):
    monkeypatch.setattr(freshness, "BATCH", 0)
    monkeypatch.setattr(freshness, "_HEAD_START_SECONDS", 0.01)
    monkeypatch.setattr(Downloader, "during", lambda *_: asyncio.Event().wait())
    icloud.client.add_event(event("Now"))
    async with calendars(icloud.env) as reader:
        assert await reader.titles(window=MARCH) == ["Now"]
        assert not reader.gaps


async def test_generated_subscribed_and_trashed_collections_are_told_apart(nextcloud):
    other = nextcloud.client
    other.make_calendar("Birthdays", "contact_birthdays")
    other.remove(other.make_calendar("Trashed"))
    feed = nextcloud.folder(other.make_calendar("Holidays"))
    feed.types = tag("{http://calendarserver.org/ns/}subscribed")
    async with calendars(nextcloud.env) as reader:
        found = await reader.store.collections()
        assert [(each.name, each.read_only, each.generated, each.subscribed) for each in found] == [
            ("Birthdays", True, True, False),
            ("Calendar", False, False, False),
            ("Holidays", True, False, True),
        ]
        assert (await reader.store.collection(None)).name == "Calendar"
        await reader.titles(within=Selection(["Holidays"]))
        assert "subscribed" in reader.gaps[0].reason


async def test_two_items_with_one_id_are_an_error_until_one_is_gone(icloud, monkeypatch):
    real = mirror.item_id
    monkeypatch.setattr(mirror, "item_id", lambda id, href: real(id, href.replace("b.", "a.")))
    folder = icloud.folder(icloud.book)
    folder.put("a.vcf", Stored(card("A"), 1))
    async with opened(icloud.env) as books:
        id = (await books.ids())["A"]
        folder.put("b.vcf", Stored(card("B"), 2))
        assert await books.titles() == []
        assert books.gaps
        with pytest.raises(Conflict):
            await books.store.item(id)
        folder.pop("a.vcf")
        assert await books.titles() == ["B"]


@pytest.mark.parametrize("href", ["/a/b/", "/a/b/..", "/a/b/%2e%2e", "/a/b/..%2Fother%2Fx.vcf"])
def test_no_href_leads_out_of_its_collection(href):
    assert member_name(href) is None


def test_an_entity_is_never_read_from_a_file(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    body = f"""<!DOCTYPE m [<!ENTITY e SYSTEM "{secret.as_uri()}">]>
        <multistatus xmlns="DAV:"><sync-token>&e;</sync-token></multistatus>"""
    assert parse(body.encode()).sync_token == ""


@pytest.mark.parametrize("scenario", ["caldav-sync-and-trash", "carddav"])
def test_the_nextcloud_stand_in_answers_as_the_real_one_did(running, scenario):
    with running(Nextcloud).bare_account("dora") as dora:
        dora.client.make_book("Contacts", "contacts")
        dora.client.make_calendar("Personal", "personal", ["VEVENT"])
    for exchange in map(json.loads, EXCHANGES.read_text(encoding="utf-8").splitlines()):
        if exchange.get("scenario") == scenario:
            sent, recorded = exchange["request"], exchange["response"]
            headers = {name.lower(): value for name, value in sent["headers"].items()}
            request = Request(sent["method"], sent["path"], headers, sent.get("body", "").encode())
            status, _, body = dora.answer(request)
            assert status == recorded["status"], exchange["note"]
            for word in ("deleted-calendar", "trashbin/objects/", "with uid already exists"):
                assert (word.encode() in body) == (word in recorded["body"]), exchange["note"]
            if sent["method"] == "GET" and status == 200:
                assert body.decode().split()[1] == recorded["body"].split()[1]
