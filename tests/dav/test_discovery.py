import subprocess
import sys

import pytest

from davenport import (
    Accounts,
    AuthFailed,
    ConfigError,
    InvalidInput,
    NotConfigured,
    NotFound,
    Unreachable,
)
from davenport_dav.destinations import collection_named
from davenport_dav.store import Selection
from tests.dav.harness import Settings, calendars, card, opened

pytestmark = pytest.mark.anyio


async def names(reader):
    return [each.name for each in await reader.store.collections()]


async def test_the_root_the_home_and_the_principal_lead_to_the_same_collections(dav_account):
    async with opened(dav_account.env) as books:
        found = await books.store.collections()
        principal = await books.store.principal()
    assert dav_account.book in [each.url.replace("%40", "@") for each in found]
    for url in (dav_account.book_home, dav_account.book_home.rstrip("/"), principal.url):
        async with opened(dav_account.env, url=url) as books:
            assert await books.store.collections() == found


async def test_each_service_sees_only_its_own_kind(dav_account):
    dav_account.client.make_calendar("Chores", components=["VTODO"])
    async with calendars(dav_account.env) as reader:
        found = {each.name: each for each in await reader.store.collections()}
    assert "Contacts" not in found
    assert "VEVENT" in found["Calendar"].components
    assert not found["Calendar"].read_only
    if dav_account.server.name != "xandikos":  # It gives every calendar every component.
        assert found["Chores"].components == ("VTODO",)


async def test_a_wrong_path_falls_back_to_the_well_known_address(cyrus_dav):
    async with opened(cyrus_dav.env, url=cyrus_dav.url + "no/such/path") as books:
        assert "Contacts" in await names(books)


async def test_a_server_below_a_path_is_found_there(nextcloud):
    nextcloud.habits.script = "/cloud"
    async with opened(nextcloud.env, url=nextcloud.url + "cloud/remote.php/dav") as books:
        assert "Contacts" in await names(books)


async def test_a_collections_url_restricts_access_to_it(dav_account):
    other = dav_account.client.make_book("Work")
    dav_account.client.add_card(card("Ann"))
    dav_account.client.add_card(card("Boss"), other)
    async with opened(dav_account.env) as books:
        ids = await books.ids()
        paths = {each.name: each.path for each in await books.store.collections()}
        assert books.store.allows(paths["Work"])
    async with opened(dav_account.env, url=dav_account.book.rstrip("/")) as books:
        assert await books.ids() == {"Ann": ids["Ann"]}
        assert books.store.allows(paths["Contacts"])
        assert not books.store.allows(paths["Work"])
        with pytest.raises(NotFound):
            await books.store.item(ids["Boss"])


async def test_a_calendars_url_opens_no_address_book(radicale):
    async with opened(radicale.env, url=radicale.calendar) as books:
        with pytest.raises(NotConfigured, match="CARDDAV_URL"):
            await books.store.collections()


@pytest.mark.parametrize("form", ["url", "path", "segment"])
async def test_the_allow_list_hides_what_a_freer_process_mirrored(radicale, form):
    secret = radicale.client.make_book("Secret", "secret")
    open_book = radicale.client.make_book("Open", "open book")
    radicale.client.add_card(card("Ann"), open_book)
    radicale.client.add_card(card("Spy"), secret)
    only = {"url": open_book, "path": open_book[len(radicale.url) - 1 :], "segment": "open%20book"}
    with radicale.proxied() as proxy:
        async with opened(proxy.env) as books:
            ids = await books.ids()
        proxy.reset()
        async with opened(proxy.env, only=f"{only[form]}, Secret") as books:
            assert await books.titles() == await books.titles() == ["Ann"]
            assert await names(books) == ["Open"]
            with pytest.raises(NotFound):
                await books.store.item(ids["Spy"])
            with pytest.raises(NotFound), Selection(["Secret"]) as within:
                await books.titles(within=within)
        assert b"/secret" not in proxy.sent


async def test_a_collection_is_named_by_id_name_path_or_url(radicale):
    url = radicale.client.make_book("Équipe", "team")
    async with opened(radicale.env) as books:
        team = await books.store.collection("team")
        for name in (team.id, "Équipe", " equipe", team.path, url):
            assert await books.store.collection(name) == team
        with pytest.raises(NotFound, match=team.id):
            await books.store.collection("//[")
        with pytest.raises(InvalidInput, match=team.id):
            await books.store.collection(None)
        radicale.client.make_book("Équipe")
        with pytest.raises(InvalidInput, match="Several"):
            await books.store.collection("Équipe")


async def test_a_name_is_not_called_unknown_while_an_account_cannot_say(icloud, nextcloud):
    async with opened(icloud.env) as up, opened(nextcloud.env, password="wrong") as down:
        with Selection(["Work"]) as within:
            assert await up.titles(within=within) == []
            with pytest.raises(AuthFailed):
                await down.titles(within=within)


async def test_a_destination_is_never_guessed_among_accounts(icloud, nextcloud):
    def accounts(*readers):
        return Accounts(dict(enumerate(readers)), {}, None)

    nextcloud.client.make_calendar("Chores", components=["VTODO"])
    async with calendars(icloud.env) as one, calendars(nextcloud.env) as two:
        both, ours = accounts(one, two), await one.store.collection(None)
        assert (await collection_named(both, "chores")).account == two.store.key
        with pytest.raises(InvalidInput, match="kind of entry"):
            await collection_named(both, "Chores", keep=lambda each: "VEVENT" in each.components)
        with pytest.raises(InvalidInput, match="Several"):
            await collection_named(both, "Calendar")
        with pytest.raises(NotFound):
            await collection_named(both, "Nothing")
        nextcloud.habits.cuts_listings = True
        with pytest.raises(Unreachable):
            await collection_named(both, "Calendar")
        assert await collection_named(both, ours.id) == ours


async def test_the_principal_gives_addresses_and_scheduling(cyrus_dav, radicale):
    async with calendars(cyrus_dav.env) as reader:
        health = await reader.store.status()
    assert cyrus_dav.address in health.addresses
    assert health.capabilities == ["caldav", "sync-collection", "scheduling"]
    async with calendars(radicale.env) as reader:
        assert not (await reader.store.principal()).scheduling


async def test_a_wrong_password_is_tried_once(sabre):
    with sabre.proxied() as proxy:
        async with opened(proxy.env, password="wrong") as books:
            for _ in range(2):
                with pytest.raises(AuthFailed):
                    await books.titles()
        assert proxy.sent.count(b"PROPFIND ") == 1


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"url": "http://dav.example.org"}, "ALLOW_PLAINTEXT"),
        ({"url": "https://dav.example.org", "token": "t", "username": "u"}, "not both"),
        ({"url": "https://dav.example.org", "username": "a:b"}, "colon"),
        ({"url": "https://dav.example.org", "token": "a\nb"}, "one line"),
        ({"url": "https://dav.example.org", "insecure_tls": "yes"}, "exactly"),
        ({"url": "https://dav.example.org", "only": " , "}, "empty"),
    ],
)
def test_unsafe_or_contradictory_settings_stop_start_up(values, complaint):
    with pytest.raises(ConfigError, match=complaint):
        Settings.build(values, str.upper)


def test_what_start_up_needs_loads_no_parser():
    code = "import sys, davenport_dav.naming; sys.exit('lxml' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
