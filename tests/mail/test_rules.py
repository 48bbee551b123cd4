import asyncio
import dataclasses
import os
import sys
from datetime import UTC, datetime, timedelta
from itertools import count
from unittest.mock import patch

import pytest

from davenport.jobs import jobs_of, run_job
from davenport.startup import open_context
from davenport_mail import provider
from davenport_mail.rules import job
from davenport_mail.rules.view import View
from tests.mail.messages import message, subjects
from tests.mail.rules_run import KILLED
from tests.support.client import Dialog, connect

pytestmark = pytest.mark.anyio

BOTH = {"from_domains": ["@Client.test"], "flag": True, "draft_reply": "Back on Monday."}
CLIENT = "Bo <bo@client.test>"


async def add_rule(account, **rule):
    async with connect(account.env) as d:
        return await d.confirm("mail_add_rule", **rule)


async def run(account, **env):
    with patch.dict(os.environ, account.env | env):
        async with open_context() as context:
            return [change for each in jobs_of(context) for change in await run_job(context, *each)]


async def run_process(account, die_at=0):
    command = [sys.executable, "-m", "tests.mail.rules_run", str(die_at)]
    process = await asyncio.create_subprocess_exec(*command, env=os.environ | account.env)
    return await process.wait()


def flagged(account):
    return [m.parsed["Subject"] for m in account.client.messages() if "Flagged" in str(m.flags)]


def drafts(account):
    return [m.parsed for m in account.client.messages("Drafts") if "Deleted" not in str(m.flags)]


async def test_a_rule_acts_once_on_new_mail_and_its_actions_can_be_undone(imap_account):
    add = imap_account.client.add
    add(message("Before the rule", sender=CLIENT))
    await add_rule(imap_account, **BOTH)
    add(message("Quote", "Private words.", sender=CLIENT, Reply_To="thief@evil.test"))
    add(message("Stranger", "bo@client.test", sender='"bo@client.test" <x@evilclient.test>'))
    add(message("Moved in", sender=CLIENT), date=datetime.now(UTC) - timedelta(days=2))
    assert (len(await run(imap_account)), await run(imap_account)) == (2, [])

    (draft,) = drafts(imap_account)
    assert (draft["To"], draft["Subject"]) == (CLIENT, "Re: Quote")
    assert draft.get_content().strip() == "Back on Monday."
    assert flagged(imap_account) == ["Quote"]
    assert "Seen" not in str([stored.flags for stored in imap_account.client.messages()])

    async with connect(imap_account.env) as d:
        for change in (await d.call("history"))["changes"][:2]:
            assert change["tool"] == "mail_rules"
            await d.confirm("undo", change_id=change["change_id"])
    assert (await run(imap_account), flagged(imap_account), drafts(imap_account)) == ([], [], [])


async def test_no_reply_is_drafted_to_bulk_or_automatic_mail_or_to_the_person(dovecot):
    await add_rule(dovecot, **BOTH)
    for headers in (
        {"sender": CLIENT, "List_Id": "<news.client.test>"},
        {"sender": CLIENT, "Auto_Submitted": "auto-replied"},
        {"sender": "no-reply@client.test"},
        {"sender": "account-security-noreply@client.test"},
        {"sender": "bounces+42@client.test"},
        {"sender": "me+note@client.test"},
    ):
        dovecot.client.add(message(**headers))
    await run(dovecot, DAVENPORT_EMAIL="me@client.test")
    assert (len(flagged(dovecot)), drafts(dovecot)) == (6, [])


async def test_the_question_states_the_rule_and_a_trial_shows_what_it_would_match(dovecot):
    for subject, sender in (
        ("Überfällige Rechnung", "a@eu.client.test"),
        ("Lunch", CLIENT),
        ("Rechnung", "b@other.test"),
    ):
        dovecot.client.add(message(subject, sender=sender))
    conditions = {"from_domains": ["client.test"], "subject_words": ["uberfallig", "overdue"]}
    async with connect(dovecot.env, dialog=(dialog := Dialog())) as d:
        assert (await d.call("mail_list_rules"))["rules"] == []
        rule = (await d.call("mail_add_rule", **conditions, flag=True))["id"]
        for arguments in (conditions, {"id": rule}):
            assert subjects(await d.call("mail_test_rule", **arguments)) == ["Überfällige Rechnung"]

        removal = await d.call("mail_remove_rule", id=rule)
        assert (await d.call("mail_list_rules"))["rules"] == []
        await d.call("undo", change_id=removal["change_id"])
        assert [listed["id"] for listed in (await d.call("mail_list_rules"))["rules"]] == [rule]
    assert dialog.questions[0] == (
        "Add 1 mail rule? When new inbox mail is from client.test or its subdomains and has in its "
        'subject "uberfallig" or "overdue", flag it. It runs unattended until it is removed.'
    )
    assert flagged(dovecot) == []


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ({"flag": True}, "invalid_input"),
        ({"subject_words": ["x"]}, "invalid_input"),
        ({"from_addresses": ["Bo"], "flag": True}, "invalid_input"),
        (BOTH, "forbidden"),
    ],
)
async def test_a_rule_needs_a_condition_and_an_action_that_the_filter_allows(dovecot, rule, code):
    async with connect(dovecot.env | {"IMAP_DENY_TOOLS": "mail_draft"}) as d:
        assert (await d.error("mail_add_rule", **rule)).code == code


async def test_a_domain_matches_in_either_spelling(dovecot):
    dovecot.client.add(message("Books", sender="shop@xn--bcher-kva.example"))
    dovecot.client.add(message("Lookalike", sender="shop@bucher.example"))
    async with connect(dovecot.env) as d:
        for conditions in (
            {"from_domains": ["Bücher.example"]},
            {"from_domains": ["xn--bcher-kva.example"]},
            {"from_addresses": ["shop@bücher.example"]},
            {"from_addresses": ["Any Name <shop@bücher.example>"]},
        ):
            assert subjects(await d.call("mail_test_rule", **conditions)) == ["Books"]


async def test_read_only_mode_and_the_cap_only_put_work_off(dovecot, monkeypatch):
    monkeypatch.setattr(job, "MAX_DRAFTS", 2)
    await add_rule(dovecot, **BOTH)
    for _ in range(3):
        dovecot.client.add(message(sender=CLIENT))
    counts = []
    for env in ({"IMAP_READ_ONLY": "1"}, {}, {}):
        await run(dovecot, **env)
        counts.append(len(drafts(dovecot)))
    assert counts == [0, 2, 3]


async def test_a_message_that_returns_to_the_inbox_is_not_acted_on_again(dovecot):
    await add_rule(dovecot, **BOTH)
    dovecot.client.add(message(sender=CLIENT))
    await run(dovecot)
    for source, target in (("INBOX", "Archive"), ("Archive", "INBOX")):
        dovecot.client.select_folder(source)
        dovecot.client.move(dovecot.client.search(), target)
    assert await run(dovecot) == []


async def test_a_running_server_applies_the_rules_by_itself(dovecot, monkeypatch):
    await add_rule(dovecot, subject_words=["urgent"], flag=True)
    dovecot.client.add(message("Urgent"))
    monkeypatch.setattr(provider, "jobs", [dataclasses.replace(provider.jobs[0], seconds=0.05)])
    async with connect(dovecot.env), asyncio.timeout(60):
        while not flagged(dovecot):
            await asyncio.sleep(0.05)
    assert flagged(dovecot) == ["Urgent"]


async def test_a_job_killed_at_any_step_leaves_no_second_draft_and_misses_nothing(dovecot):
    await add_rule(dovecot, **BOTH)
    for step in count(1):
        dovecot.client.add(message(f"Mail {step}", sender=CLIENT))
        ended = await run_process(dovecot, die_at=step)
        await run(dovecot)
        expected = [f"Mail {number}" for number in range(1, step + 1)]
        assert flagged(dovecot) == expected
        assert [draft["Subject"] for draft in drafts(dovecot)] == [f"Re: {s}" for s in expected]
        if ended != KILLED:
            break
    assert (ended, step) == (0, 10)


async def test_two_jobs_at_once_draft_each_reply_once(dovecot):
    await add_rule(dovecot, **BOTH)
    for number in range(15):
        dovecot.client.add(message(f"Mail {number:02}", sender=CLIENT))
    assert await asyncio.gather(run_process(dovecot), run_process(dovecot)) == [0, 0]
    replies = sorted(draft["Subject"] for draft in drafts(dovecot))
    assert replies == [f"Re: Mail {number:02}" for number in range(15)]


def test_the_job_holds_four_operations():
    names = [field.name for field in dataclasses.fields(View)]
    assert names == ["whats_new", "read_headers", "flag", "draft_reply"]
