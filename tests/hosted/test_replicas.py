"""Two processes that share only PostgreSQL and the key."""

import asyncio
import signal
from contextlib import ExitStack, suppress
from datetime import UTC, datetime

import pytest

from davenport.confirm import consent
from davenport_hosted.upkeep import clear_away
from tests.hosted.deployments import Replica, operator_settings
from tests.hosted.samples import card, eventually
from tests.hosted.visitors import assistant, text_of
from tests.mail.messages import message
from tests.support.client import Dialog

pytestmark = pytest.mark.anyio


@pytest.fixture
def shared(settings, postgres):
    return settings | {
        "DAVENPORT_DATABASE_URL": postgres.database(),
        "DAVENPORT_PUBLIC_URL": "http://127.0.0.1",
    }


@pytest.fixture
def processes(tmp_path):
    def launch(env, count):
        replicas = [stack.enter_context(Replica(env, tmp_path / str(n))) for n in range(count)]
        return [replica.wait_until_serving() for replica in replicas]

    with ExitStack() as stack:
        yield launch


@pytest.fixture
def pair(start, tmp_path):
    """Two replicas in this process, where no test needs to kill one."""

    async def make(env):
        return [await start(env | {"DAVENPORT_HOME": tmp_path / name}) for name in "ab"]

    return make


async def outcomes(sessions, tool, **arguments):
    results = await asyncio.gather(*(ai.raw(tool, **arguments) for ai in sessions * 3))
    return [r.structured_content["status"] for r in results if not r.is_error]


async def test_a_confirmation_from_one_is_spent_exactly_once_on_either(
    pair, shared, browser_at, ada, monkeypatch
):
    monkeypatch.setattr(consent, "WAIT_SECONDS", 0)  # Those who come too late ask anew.
    one, two = await pair(shared)
    browser = await browser_at(one, ada.address)
    grant = await browser.grant()
    async with (
        assistant(one.url, grant) as first,
        assistant(two.url, grant, mode="legacy", dialog=Dialog()) as second,
    ):
        # The rule has no revision that could refuse a second write: only the token can.
        rule = {"subject_words": ["invoice"], "flag": True}
        token = (await first.call("mail_add_rule", **rule))["confirm_token"]
        spent = await outcomes([second, first], "mail_add_rule", **rule, confirm_token=token)
        assert spent == ["done"]
        assert (await second.call("mail_list_rules"))["count"] == 1

        event = {"summary": "Lunch", "start": "2031-01-01T12:00", "attendees": ["kim@example.org"]}
        await second.call("calendar_create_event", **event)
        await browser.answer("yes")
        assert (await outcomes([first, second], "calendar_create_event", **event)).count(
            "done"
        ) == 1
        assert len(ada.dav.client.events()) == 1

    other = await browser_at(two)
    renewals = await asyncio.gather(browser.refresh(grant), other.refresh(grant))
    assert sum(renewal.is_success for renewal in renewals) <= 1
    assert not await other.admits(grant.access_token)


async def test_a_database_outage_costs_neither_tokens_nor_leases(
    pair, shared, browser_at, ada, postgres
):
    replicas = await pair(shared)
    browser = await browser_at(replicas[0], ada.address)
    grant = await browser.grant()
    one, two = (replica.deployment.shared.locks for replica in replicas)
    lease = await one.acquire("turn")
    assert not await one.acquire("turn")
    assert not await two.acquire("turn")

    with postgres.outage(shared["DAVENPORT_DATABASE_URL"]):
        assert (await browser.get("/healthz")).status_code == 200
        assert (await browser.get("/readyz")).status_code == 503
        assert (await browser.post("/mcp", headers=grant.headers)).status_code == 503
        assert (await browser.refresh(grant)).status_code == 503
    assert (await browser.refresh(grant)).is_success
    assert await one.acquire("another")
    assert not await two.acquire("turn")
    await lease.release()
    assert await two.acquire("turn")


async def test_replicas_share_three_imap_connections(pair, shared, browser_at, ada):
    ada.mail.client.add(message())
    with ada.mail.proxied(latency=0.02) as imap:
        first, second = await pair(shared | operator_settings(imap))
        grant = await (await browser_at(first, ada.address)).grant()
        async with assistant(first.url, grant) as ai, assistant(second.url, grant) as other:
            id = (await ai.call("mail_find"))["messages"][0]["id"]
            for session in (ai, other):
                await asyncio.gather(*(session.call("mail_read", ids=[id]) for _ in range(8)))
                await eventually(lambda: 0 < imap.still_open <= 3, seconds=2)


async def test_data_deleted_on_one_replica_goes_from_the_other(
    pair, shared, browser_at, ada, tmp_path
):
    one, two = await pair(shared)
    browser = await browser_at(one, ada.address)
    async with assistant(two.url, await browser.grant()) as ai:
        await ai.call("mail_find")
    assert list(tmp_path.glob("b/cache/people/*"))
    await browser.submit(await browser.open("/account"), "#delete form", sure="yes")
    await clear_away(two.deployment)
    assert not list(tmp_path.glob("b/cache/people/*"))


async def test_a_rule_fires_once_and_a_kill_under_load_loses_no_confirmed_write(
    processes, shared, browser_at, ada
):
    doomed, survivor = processes(shared | {"DAVENPORT_RULE_SECONDS": "0.2"}, 2)
    browser = await browser_at(survivor, ada.address)
    grant = await browser.grant()
    async with assistant(doomed.url, grant) as ai:
        await ai.confirm("mail_add_rule", subject_words=["invoice"], draft_reply="Thank you.")
    await asyncio.sleep(1)  # IMAP's times are in whole seconds.
    ada.mail.client.add(message("Invoice 7", to=ada.address, date=datetime.now(UTC)))
    await eventually(lambda: ada.mail.client.messages("Drafts"))

    for number in range(6):
        ada.dav.client.add_card(card(f"Person{number}"))
    confirmed = []

    async def edit(replica, id):
        async with assistant(replica.url, grant) as ai:
            for number in range(4 if replica is survivor else 1000):
                note = f"<{id} {number}>"
                done = await ai.confirm("contacts_update", id=id, append_note=note)
                confirmed.append((done["change_id"], note))

    async def edit_until_killed(id):
        with suppress(Exception):
            await edit(doomed, id)

    async with assistant(survivor.url, grant) as ai:
        ids = [contact["id"] for contact in (await ai.call("contacts_list"))["contacts"]]
        load = asyncio.gather(
            *map(edit_until_killed, ids[:4]), *(edit(survivor, i) for i in ids[4:])
        )
        await eventually(lambda: any(f"<{ids[0]} " in note for _, note in confirmed), seconds=60)
        doomed.stop(signal.SIGKILL)
        await load

        history = (await ai.call("history", limit=100))["changes"]
        journalled = {change["change_id"] for change in history if change["status"] == "done"}
        stored = b"".join(ada.dav.client.cards().values()).decode().replace("\r\n ", "")
        for change_id, note in confirmed:
            assert change_id in journalled
            assert stored.count(note) == 1
        assert (await ai.call("mail_find", folder="drafts"))["count"] == 1
    assert "Person0" in text_of(await browser.open("/account"))


async def test_a_signal_lets_a_running_call_finish_and_the_log_holds_nothing_personal(
    processes, browser_at, radicale
):
    with radicale.proxied() as dav:
        env = operator_settings(dav) | {"DAVENPORT_ALLOWED_USERS": radicale.user, "DEBUG": "1"}
        [replica] = processes(env, 1)
        grant = await (await browser_at(replica, radicale.user)).grant()
        async with assistant(replica.url, grant, mode="legacy") as ai:
            await ai.tools()
            await ai.call("contacts_list")
            dav.reset()
            dav.latency = 0.5
            writing = asyncio.create_task(ai.call("contacts_create", formatted_name="Mirela"))
            await eventually(lambda: dav.sent)
            log = await asyncio.to_thread(replica.stop)
            assert (await writing)["status"] == "done"
    assert replica.process.returncode == 0
    assert len(radicale.client.cards()) == 1
    assert "contacts_create ok" in log
    assert not [word for word in ("Mirela", radicale.user, "ERROR", "WARNING") if word in log], log
