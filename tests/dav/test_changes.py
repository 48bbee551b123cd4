import shutil

import pytest

from davenport.topics import Since
from davenport_dav import change_log
from davenport_dav.steps import Replace
from davenport_dav.store import Selection
from tests.dav.harness import card, opened

pytestmark = pytest.mark.anyio


def describe(db, ids):
    rows = db.execute("SELECT id, title FROM titles JOIN dav_items ON item = row")
    return {id: title for id, title in rows if id in ids}


async def feed(books, position=None, limit=50, **options):
    return await books.store.changes(Since(position, limit), describe, **options)


def told(feed):
    return sorted((each.change, getattr(each.item, "id", each.item)) for each in feed.changes)


async def test_changes_are_told_once_and_the_first_fill_is_not_one(dav_account):
    other = dav_account.client
    ann, bob = other.add_card(card("Ann")), other.add_card(card("Bob"))
    async with opened(dav_account.env) as books:
        start = (await feed(books)).position
        assert told(await feed(books, start)) == []
        ids = await books.ids()
        other.store(ann, card("Anna", uid="Ann"))
        other.remove(bob)
        other.add_card(card("Cy"), other.make_book("Work"))
        await books.store.item(ids["Ann"])
    async with opened(dav_account.env) as books:
        changes = await feed(books, start)
        assert told(changes) == [("added", "Cy"), ("changed", "Anna"), ("removed", ids["Bob"])]
        assert told(await feed(books, changes.position)) == []
        await books.apply(Replace(await books.whole("Cy"), card("Cyd", uid="Cy")))
        assert told(await feed(books, changes.position)) == [("changed", "Cyd")]


async def test_pages_give_each_items_net_change_and_miss_nothing_that_happens_between(icloud):
    other = icloud.client
    async with opened(icloud.env) as books:
        position = (await feed(books)).position
        urls = {name: other.add_card(card(name)) for name in "ABCD"}
        await books.titles()
        other.store(urls["A"], card("A2", uid="A"))
        other.remove(urls["B"])
        seen, more = [], True
        while more:
            page = await feed(books, position, limit=1)
            seen, position, more = seen + told(page), page.position, page.more
            if len(seen) == 1:
                other.add_card(card("E"))
    assert sorted(seen) == [("added", name) for name in ("A2", "C", "D", "E")]


async def test_everything_is_paged_and_then_followed(icloud):
    icloud.seed_cards(map(card, "ABC"))
    async with opened(icloud.env) as books:
        first = await feed(books, limit=2, everything=True)
        icloud.client.add_card(card("D"))
        second = await feed(books, first.position)
        third = await feed(books, second.position)
    assert (first.more, second.more, third.more) == (True, True, False)
    assert told(first) + told(second) + told(third) == [("added", name) for name in "ABCD"]


async def test_only_allowed_and_named_collections_are_told_of_even_when_they_are_deleted(icloud):
    secret = icloud.client.make_book("Secret", "secret")
    icloud.client.add_card(card("Spy"), secret)
    async with opened(icloud.env) as free, opened(icloud.env, only="contacts") as narrow:
        start, ids = (await feed(free)).position, await free.ids()
        icloud.client.add_card(card("Ann"))
        icloud.client.remove(secret)
        assert told(await feed(free, start)) == [("added", "Ann"), ("removed", ids["Spy"])]
        assert told(await feed(narrow, start)) == [("added", "Ann")]
        assert told(await feed(free, start, within=Selection(["Contacts"]))) == [("added", "Ann")]


async def test_a_position_that_cannot_be_honoured_says_reset(icloud, home, monkeypatch):
    monkeypatch.setattr(change_log, "KEPT_EVENTS", 2)
    async with opened(icloud.env) as books:
        start = (await feed(books)).position
        icloud.seed_cards(map(card, "ABC"))
        for position in (start, "nonsense", start + "999", start + "9" * 30):
            answer = await feed(books, position)
            assert (answer.reset, told(answer)) == (True, [])
        assert not (await feed(books, answer.position)).reset
    shutil.rmtree(home / "cache")
    async with opened(icloud.env) as books:
        assert (await feed(books, answer.position)).reset
