"""Every tool that can ask, held to the same promises. A new one joins by being registered."""

import asyncio

import pytest

from davenport.confirm import consent, tokens
from tests.product.world import TOOLS
from tests.support.client import Dialog, connect

pytestmark = pytest.mark.anyio

ASKING = {tool.name: tool for tool in TOOLS if tool.may_ask}
ABOUT_NO_EXISTING_ITEM = {"calendar_create_event", "mail_add_rule"}


@pytest.mark.parametrize("name", ASKING)
async def test_nothing_changes_without_a_yes_to_exactly_this(
    name, world, desktop, clipboard, monkeypatch
):
    this, other = (world.arguments(ASKING[name], twin) for twin in (0, 1))
    monkeypatch.setattr(consent, "UNSEEN_SECONDS", 0)
    shown = []

    async def state(d):
        rules = (await d.call("mail_list_rules"))["rules"]
        return world.state(), rules, list(clipboard), list(shown)

    async def call(d, **arguments):
        result = await d.raw(name, **arguments)
        shown.extend(["a secret"] * ("pw " in result.content[0].text))
        return result.structured_content or {"status": result.content[0].text.partition(":")[0]}

    async with connect(world.env | {"DAVENPORT_CONFIRM": "token"}) as d:
        before = await state(d)
        token = {"confirm_token": (await call(d, **this))["confirm_token"]}

        for mode in ("auto", "legacy"):
            async with connect(world.env, mode=mode, dialog=Dialog("decline", delay=0)) as asked:
                assert (await call(asked, **this, **token))["status"] == "declined"
        async with connect(world.env | {"DAVENPORT_CONFIRM": "page"}) as paged:
            result, _ = await asyncio.gather(call(paged, **this, **token), desktop.answer("no"))
            assert result["status"] == "declined"
        assert (await call(d, **other, **token))["status"] == "conflict"
        with monkeypatch.context() as later:
            later.setattr(tokens, "LIFETIME_SECONDS", -1)
            assert (await call(d, **this, **token))["status"] == "conflict"
        assert await state(d) == before

        assert (await call(d, **this, **token))["status"] == "done"
        after = await state(d)
        assert after != before
        await call(d, **this, **token)
        assert await state(d) == after

        if name not in ABOUT_NO_EXISTING_ITEM:
            token = {"confirm_token": (await call(d, **other))["confirm_token"]}
            world.meddle()
            meddled = await state(d)
            assert (await call(d, **other, **token))["status"] in ("conflict", "not_found")
            assert await state(d) == meddled
