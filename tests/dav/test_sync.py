import asyncio
import os
import shutil
import time
from datetime import UTC, datetime

import pytest

from davenport import AuthFailed, NotFound, Unreachable
from davenport_dav import follower, freshness
from davenport_dav.store import Selection, Window
from tests.dav.harness import calendars, card, event, opened

pytestmark = pytest.mark.anyio
LATENCY = 0.06
MARCH = Window(datetime(2027, 3, 1, tzinfo=UTC), datetime(2027, 3, 8, tzinfo=UTC))


def age(radicale):
    """Make all that the user has look a minute old."""
    then = time.time() - 60
    for path in (radicale.server.folder / "collection-root" / radicale.user).rglob("*"):
        os.utime(path, (then, then))


async def test_a_read_sees_whatever_another_program_did_just_before(dav_account):
    other = dav_account.client
    ann, bob = other.add_card(card("Ann")), other.add_card(card("Bob"))
    other.add_card(card("Cy"))
    async with opened(dav_account.env) as books:
        assert await books.titles() == ["Ann", "Bob", "Cy"]
        other.store(ann, card("Anna", uid="Ann"))
        other.remove(bob)
        assert await books.titles() == ["Anna", "Cy"]
        work = other.make_book("Work")
        other.add_card(card("Dee"), work)
        assert await books.titles() == ["Anna", "Cy", "Dee"]
        other.remove(work)
        assert await books.titles() == ["Anna", "Cy"]
        assert not books.gaps
        assert sorted(books.parsed) == ["Ann", "Anna", "Bob", "Cy", "Dee"]


async def test_a_warm_read_and_a_warm_item_are_one_round_trip_each(dav_account):
    dav_account.client.add_event(event("Lunch"))
    dav_account.client.make_calendar("Other")
    with dav_account.proxied() as proxy:
        async with calendars(proxy.env) as reader:
            ids = await reader.ids()
            proxy.latency = LATENCY
            for within in (None, Selection(["Calendar"])):
                await reader.titles(within=within)  # Opens the connections that it needs.
                proxy.reset()
                assert await reader.titles(within=within) == ["Lunch"]
                assert proxy.round_trips == 1
            proxy.reset()
            assert b"SUMMARY:Lunch" in (await reader.store.item(ids["Lunch"])).data
            assert proxy.sent.count(b" HTTP/1.1\r\n") == 1
            assert b"if-none-match" in proxy.sent.lower()


async def test_a_new_process_starts_warm(dav_account):
    dav_account.client.add_card(card("Ann"))
    if dav_account.server.name == "radicale":
        age(dav_account)
    with dav_account.proxied() as proxy:
        async with opened(proxy.env) as books:
            await books.titles()
        proxy.reset()
        async with opened(proxy.env) as books:
            assert await books.titles() == ["Ann"]
        assert proxy.sent.count(b" HTTP/1.1\r\n") == 1


async def test_radicale_is_not_made_to_read_every_item_yet_no_change_is_missed(radicale):
    url = radicale.client.add_card(card("Ann"))
    age(radicale)
    with radicale.proxied() as proxy:
        async with opened(proxy.env) as books:
            await books.titles()
            proxy.reset()
            await books.titles()
            assert not any(word in proxy.sent for word in (b"sync-token", b"getctag", b"getetag"))
            for name in ("B", "C", "D"):  # All within one second of its clock.
                radicale.client.store(url, card(name, uid="Ann"))
                assert await books.titles() == [name]


async def test_ids_outlive_the_mirror_and_resolve_without_it(dav_account, home):
    names = {"Ann": "a b+c@d.vcf", "Bob": "x%41.vcf"}
    for title, name in names.items():
        dav_account.client.add_card(card(title), name=name)
    async with opened(dav_account.env) as books:
        ids = await books.ids()
    shutil.rmtree(home / "cache")
    async with opened(dav_account.env) as books:
        for title in names:
            assert f"FN:{title}".encode() in (await books.store.item(ids[title])).data
        assert await books.ids() == ids


async def test_an_item_is_never_served_unchecked(dav_account):
    url = dav_account.client.add_card(card("Ann"))
    async with opened(dav_account.env) as books:
        id = (await books.ids())["Ann"]
        dav_account.client.store(url, card("Anna", uid="Ann"))
        assert b"FN:Anna" in (await books.store.item(id)).data
        dav_account.client.remove(url)
        for unknown in (id, id[:5] + "aaaaaaaa", "a" * 13, "'; --"):
            with pytest.raises(NotFound):
                await books.store.item(unknown)
        assert await books.titles() == []


@pytest.mark.parametrize(
    ("version", "more"),
    [
        ("4.0", ["PHOTO:data:image/png;base64,AAAA"]),
        ("3.0", ["PHOTO;ENCODING=b;TYPE=PNG:AAAA"]),
        ("4.0", []),
    ],
)
async def test_a_whole_card_keeps_its_version_and_photo(dav_account, version, more):
    dav_account.client.add_card(card("Ann", *more, version=version))
    async with opened(dav_account.env) as books:
        id = (await books.ids())["Ann"]
        assert (b"AAAA" in (await books.store.item(id)).data) == bool(more)
        for _ in range(2):
            data = (await books.store.item(id, whole=True)).data
            assert f"VERSION:{version}".encode() in data
            assert (b"AAAA" in data) == bool(more)


async def test_a_bad_item_costs_only_itself(sabre):
    sabre.seed_cards([card("Ann"), card("Unreadable"), card("Zoe", "NOTE:Gate\x0b4471")])
    async with opened(sabre.env) as books:
        ids = await books.ids()
        assert sorted(ids) == ["Ann", "Zoe"]
        assert "1 item of the address book" in books.gaps[0].reason
        assert b"Gate\x0b4471" in (await books.store.item(ids["Zoe"])).data


async def test_an_unreachable_server_gives_a_dated_answer_unless_the_login_was_refused(sabre):
    sabre.client.add_card(card("Ann"))
    with sabre.proxied() as proxy:
        async with opened(proxy.env) as books:
            ids = await books.ids()
            proxy.down = True
            proxy.cut()
            assert await books.titles() == ["Ann"]
            assert 0 <= time.time() - books.gaps[0].stale_since.timestamp() < 60
            with pytest.raises(Unreachable):
                await books.store.item(ids["Ann"])
        proxy.down = False
        async with opened(proxy.env, password="revoked") as books:
            with pytest.raises(AuthFailed):
                await books.titles()
        proxy.down = True
        async with opened(proxy.env) as books:
            with pytest.raises(Unreachable):
                await books.titles()


async def test_a_slow_first_fill_says_what_it_lacks_and_goes_on(sabre, monkeypatch):
    sabre.seed_cards(card(f"C{n}") for n in range(30))
    monkeypatch.setattr(follower, "BATCH", 1)
    with sabre.proxied() as proxy:
        async with opened(proxy.env) as books:
            await books.store.collections()
            proxy.latency = 0.1
            monkeypatch.setattr(freshness, "PATIENCE_SECONDS", 0.8)
            assert len(await books.titles()) < 30
            assert "Ask again" in books.gaps[0].reason
            proxy.latency = 0
            async with asyncio.timeout(30):
                while len(books.parsed) < 30:
                    await asyncio.sleep(0.02)
            monkeypatch.setattr(freshness, "PATIENCE_SECONDS", 20)
            assert len(await books.titles()) == len(books.parsed) == 30
            assert not books.gaps


@pytest.mark.parametrize(
    "dav_account", ["radicale", "cyrus_dav", "xandikos", "sabre"], indirect=True
)
async def test_a_window_is_answered_in_full_before_the_mirror_is_filled(dav_account, monkeypatch):
    dav_account.seed_events([event("Now"), *(event(f"E{n}", "20200101") for n in range(3))])
    monkeypatch.setattr(freshness, "BATCH", 1)
    async with calendars(dav_account.env) as reader:
        assert await reader.titles(window=MARCH) == ["Now"]
        assert not reader.gaps
        assert await reader.titles() == ["E0", "E1", "E2", "Now"]


async def test_processes_share_one_fill(sabre, monkeypatch):
    sabre.seed_cards(card(f"C{n}") for n in range(40))
    monkeypatch.setattr(follower, "BATCH", 2)
    async with opened(sabre.env) as one, opened(sabre.env) as two:
        await one.store.collections()
        first, second = await asyncio.gather(one.titles(), two.titles())
        assert len(first) == len(second) == 40
        assert len(one.parsed) + len(two.parsed) <= 42


async def test_many_reads_at_once_share_their_requests(sabre):
    sabre.client.add_card(card("Ann"))
    with sabre.proxied(LATENCY) as proxy:
        async with opened(proxy.env) as books:
            assert await asyncio.gather(*(books.titles() for _ in range(20))) == [["Ann"]] * 20
            assert proxy.sent.count(b" HTTP/1.1\r\n") < 15


async def test_sync_fills_to_the_end_and_status_tells(dav_account):
    dav_account.seed_cards([card("Ann"), card("Bob")])
    steps = []
    async with opened(dav_account.env) as books:
        before = await books.store.status()
        await books.store.sync(lambda *step: steps.append(step))
        after = await books.store.status()
    assert (before.mirrored, before.total, after.mirrored, after.total) == (0, None, 2, 2)
    assert steps[-1] == ("address books", 2, 2)


async def test_items_are_indexed_again_without_the_server(icloud):
    icloud.seed_cards([card("Ann"), card("Bob")])
    async with opened(icloud.env) as books:
        ids = await books.ids()
        icloud.requests.clear()
        await books.store.reindex([1, 99])
        assert (books.parsed.count("Ann"), books.parsed.count("Bob"), icloud.requests) == (2, 1, [])
        assert await books.ids() == ids
