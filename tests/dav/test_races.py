"""Two processes read while another program writes, with every answer delayed at random."""

import asyncio
import random
from contextlib import suppress

import pytest

from davenport import NotFound
from davenport.net.http import Http
from davenport.topics import Since
from tests.dav.harness import card, opened
from tests.servers.dav_protocol import Stored

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("habits", [{}, {"has_sync": False}, {"sync_page": 1}], ids=str)
async def test_no_order_of_answers_gives_an_old_read_or_a_wrong_change(icloud, monkeypatch, habits):
    vars(icloud.habits).update(habits)
    dice, folder, read = random.Random(7), icloud.folder(icloud.book), Http.read
    latest, told = {}, set()

    async def delayed(*arguments, **options):
        response = await read(*arguments, **options)
        await asyncio.sleep(dice.choice([0, 0, 0.002, 0.02]))
        return response

    def write(number):
        name = dice.choice("ABCDE")
        latest[name] = number
        with icloud.server.turn:
            if name in folder.items and dice.random() < 0.3:
                folder.pop(name)
            else:
                folder.put(name, Stored(card(f"{name}{number}", uid=name), number))

    async def look(books):
        written, present = dict(latest), set(folder.items)
        ids = await books.ids()
        assert all(int(title[1:]) >= written.get(title[0], 0) for title in ids)
        settled = {name for name in present if latest[name] == written[name]}
        assert settled <= {title[0] for title in ids}
        for id in ids.values():
            with suppress(NotFound):
                await books.store.item(id)

    async def follow(books, position):
        feed = await books.store.changes(Since(position, 50), lambda db, ids: {})
        for each in feed.changes:
            assert (each.item.id in told) == (each.change != "added")
            (told.discard if each.change == "removed" else told.add)(each.item.id)
        return feed.position

    monkeypatch.setattr(Http, "read", delayed)
    async with opened(icloud.env) as one, opened(icloud.env) as two:
        position = await follow(one, None)
        async with asyncio.TaskGroup() as group:
            for number in range(1, 60):
                write(number)
                group.create_task(look(dice.choice([one, two])))
                await asyncio.sleep(0.005)
                if number % 10 == 0:
                    position = await follow(two, position)
        await follow(one, position)
        ids = await two.ids()
    assert set(ids) == {f"{name}{latest[name]}" for name in folder.items}
    assert told == set(ids.values())
