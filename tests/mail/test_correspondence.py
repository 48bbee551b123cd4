from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from tests.mail.letters import ANN, letter
from tests.support.client import connect

pytestmark = pytest.mark.anyio

SAM = "sam@example.org"
BO = "Bo Müller <bo@example.net>"
SEEN = ["\\Seen"]


def session(account):
    return connect(account.env | {"DAVENPORT_EMAIL": SAM})


def mail(subject, hours_ago, answers=None, text="Hello.", **headers):
    date = format_datetime(datetime.now(UTC) - timedelta(hours=hours_ago))
    if answers:
        headers["in_reply_to"] = f"<{answers}@x>"
    return letter(subject, text, date=date, message_id=f"<{subject}@x>", **headers)


def mine(subject, hours_ago, answers=None, to=ANN):
    return mail(subject, hours_ago, answers, from_=SAM, to=to)


def subjects(messages):
    return [message["subject"] for message in messages]


async def test_a_thread_awaits_whoever_did_not_write_its_last_message(mail_account):
    add = mail_account.client.add
    add(mail("owed", 1))
    add(mail("asked", 9))
    add(mine("replied", 8, "asked"), "Sent")
    add(mine("opened", 7), "Sent")
    add(mail("back", 6, "opened"), "Archive")
    add(mine("unsent", 5, "back"), "Drafts", ["\\Draft"])
    add(mail("fast-clock", 2))
    add(mine("slow-clock", 3, "fast-clock"), "Sent")
    add(mail("old", 24 * 40))
    add(mail("done", 1), flags=["\\Answered"])
    add(mail("news", 1, list_id="<news>"))
    add(mail("robot", 1, from_="no-reply@example.com"))
    add(mail("spam", 1), "Junk")
    add(mine("note", 1, to=SAM), "Sent")
    async with session(mail_account) as davenport:

        async def awaiting(**arguments):
            return subjects((await davenport.plain("mail_awaiting", **arguments))["messages"])

        assert await awaiting() == ["owed", "back"]
        assert await awaiting(who="them") == ["slow-clock", "replied"]
        add(mine("paid", 0, "owed"), "Sent")
        assert await awaiting(since="2000-01-01") == ["back", "old"]


async def test_senders_are_counted_by_address(mail_account):
    add = mail_account.client.add
    add(mail("a", 3, from_="Old Name <ANN@example.org>"), "Archive", SEEN)
    add(mail("b", 2))
    add(mail("c", 24 * 40, from_=BO, list_id="<news>"))
    add(mine("d", 1), "Sent")
    async with session(mail_account) as davenport:

        async def senders(**arguments):
            found = (await davenport.plain("mail_senders", **arguments))["senders"]
            return [(s["from"], s["count"], s["unread"], "bulk" in s) for s in found]

        assert await senders() == [(ANN, 2, 1, False), (BO, 1, 1, True)]
        last_week = (datetime.now(UTC) - timedelta(days=7)).date().isoformat()
        assert await senders(folder="inbox", since=last_week) == [(ANN, 1, 1, False)]


async def test_the_person_is_no_sender_though_gmails_all_mail_holds_what_they_sent(account_at):
    gmail = account_at("gmail")
    for raw, label in ((mine("out", 1), "Sent"), (mail("in", 2), "INBOX")):
        gmail.client.add(raw, label)
        gmail.client.add(raw, "Archive")
    async with session(gmail) as davenport:
        found = (await davenport.plain("mail_senders"))["senders"]
    assert [(sender["from"], sender["count"]) for sender in found] == [(ANN, 1)]


async def test_the_briefing_puts_correspondents_first_and_only_counts_bulk(imap_account):
    add = imap_account.client.add
    add(mine("earlier", 24 * 90, to=BO), "Sent", SEEN)
    add(mail("friend", 30, from_=BO))
    add(mail("flagged", 20), flags=["\\Flagged"])
    add(mail("left", 40), flags=SEEN)
    imap_account.seed([mail(f"stranger{n}", n + 1) for n in range(5)])
    imap_account.seed([mail(f"news{n}", 0, from_=BO, list_id="<news>") for n in range(3)])
    async with session(imap_account) as davenport:
        briefing = await davenport.plain("briefing")
    assert subjects(briefing["unread"])[:3] == ["friend", "flagged", "stranger0"]
    assert (len(briefing["unread"]), briefing["unread_total"], briefing["unread_bulk"]) == (5, 7, 3)
    assert (subjects(briefing["awaiting"])[0], briefing["awaiting_total"]) == ("left", 8)


async def test_a_cold_briefing_says_that_it_has_not_seen_all_unread_mail(dovecot, no_fill):
    start = datetime(2020, 1, 1, tzinfo=UTC)
    dates = (format_datetime(start + timedelta(days=day)) for day in range(1000))
    dovecot.seed([f"From: {ANN}\nDate: {date}\nSubject: {date}\n\nHi".encode() for date in dates])
    async with session(dovecot) as davenport:
        briefing = await davenport.plain("briefing")
    assert briefing["unread"][0]["subject"] == format_datetime(start + timedelta(days=999))
    assert (briefing["unread_total"] < 1000, briefing["complete"]) == (True, False)


async def test_someone_known_only_from_mail_is_found_with_their_mail_both_ways(imap_account):
    add = imap_account.client.add
    add(mail("from", 3, from_=BO))
    add(mine("to", 2, to="bo@example.net"), "Sent")
    add(mail("similar", 1, from_="Limbo Ltd <limbo@example.net>"))
    add(mail("imitation", 1, from_='"<bo@example.net>" <thief@example.com>'))
    async with session(imap_account) as davenport:
        for query in ("muller", "Müller, Bo", "BO@example.net"):
            person = await davenport.plain("person", query=query)
            assert (person["name"], person["addresses"]) == ("Bo Müller", ["bo@example.net"])
            assert subjects(person["messages"]) == ["to", "from"]


async def test_two_addresses_under_one_name_are_offered_and_not_merged(dovecot):
    dovecot.seed([mail("a", 3), mail("b", 2), mail("c", 1, from_="Ann Lee <thief@example.com>")])
    async with session(dovecot) as davenport:
        candidates = (await davenport.plain("person", query="Ann Lee"))["candidates"]
    assert [each["addresses"] for each in candidates] == [
        ["ann@example.org"],
        ["thief@example.com"],
    ]


async def test_search_prefers_the_phrase_and_falls_back_on_its_words(dovecot):
    dovecot.seed([mail("a", 2, text="The boiler visit is at noon"), mail("b", 1, text="A visit")])
    async with session(dovecot) as davenport:
        for query in ("boiler visit", "noon visit"):
            (hit,) = (await davenport.plain("search", query=query))["messages"]
            assert hit["snippet"] == "The boiler visit is at noon"


async def test_the_briefing_lacks_what_a_denied_tool_would_give(dovecot):
    dovecot.client.add(mail("owed", 1))
    async with connect(dovecot.env | {"DAVENPORT_DENY_TOOLS": "mail_awaiting"}) as davenport:
        briefing = await davenport.plain("briefing")
    assert ("unread" in briefing, "awaiting" in briefing) == (True, False)
