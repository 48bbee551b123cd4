import pytest

from tests.mail.messages import message
from tests.product.world import card, event
from tests.support.client import connect

pytestmark = pytest.mark.anyio


async def drain(env, marker):
    """Every page, each from a server of its own."""
    seen, more = [], True
    while more:
        async with connect(env) as d:
            page = await d.call("changes_since", marker=marker, limit=3)
        assert "reset" not in page
        for change in ("added", "changed", "removed"):
            seen += [(change, item["service"], item["id"]) for item in page.get(change, [])]
        marker, more = page["marker"], page.get("more")
    return seen, marker


async def first_marker(env):
    async with connect(env) as d:
        return (await d.call("changes_since"))["marker"]


async def test_nothing_is_missed_or_repeated_across_pages_and_restarts(new_world):
    world = new_world()
    mail, dav = world.mail.client, world.dav.client
    old = mail.add(message("Old")), dav.add_card(card("Old")), dav.add_event(event("Old"))
    marker = await first_marker(world.env)
    assert (await drain(world.env, marker))[0] == []

    for number in range(3):
        mail.add(message(f"New {number}"))
        dav.add_card(card(f"New {number}"))
    mail.select_folder("INBOX")
    mail.add_flags([old[0]], [r"\Flagged"])
    dav.remove(old[1])
    dav.store(old[2], event("Old", "LOCATION:Attic"))
    seen, later = await drain(world.env, marker)

    assert len(set(seen)) == len(seen)
    assert sorted(entry[:2] for entry in seen) == [
        *[("added", "contacts")] * 3,
        *[("added", "mail")] * 3,
        ("changed", "calendar"),
        ("changed", "mail"),
        ("removed", "contacts"),
    ]
    assert (await drain(world.env, later))[0] == []


async def test_a_marker_from_a_lost_mirror_says_reset_and_a_mangled_one_is_refused(new_world, home):
    world = new_world()
    marker = await first_marker(world.env)
    for file in home.glob("cache/mirror/*.db*"):
        file.unlink()
    async with connect(world.env) as d:
        page = await d.call("changes_since", marker=marker)
        assert page["reset"]
        assert "reset" not in await d.call("changes_since", marker=page["marker"])
        assert (await d.error("changes_since", marker=marker[:-2])).code == "invalid_input"


async def test_an_account_that_is_down_keeps_its_place(new_world):
    world = new_world()
    with world.mail.proxied() as proxy:
        env = world.env | proxy.env
        marker = await first_marker(env)
        world.mail.client.add(message("While it was down"))
        proxy.down = True
        async with connect(env) as d:
            page = await d.call("changes_since", marker=marker)
        assert page["complete"] is False
        proxy.down = False
        seen, _ = await drain(env, page["marker"])
    assert [entry[:2] for entry in seen] == [("added", "mail")]
