"""`mail_list_folders` and `mail_find`, on every server."""

import random
import re

import pytest

from davenport_mail import finding
from tests.mail.messages import day, message, quick, subjects
from tests.support.client import connect

pytestmark = pytest.mark.anyio

SEEN, FLAGGED = "\\Seen", "\\Flagged"


async def test_folders_have_roles_and_counts(mail_account):
    mail_account.client.add(message(), flags=[SEEN])
    mail_account.client.add(message())
    mail_account.client.add(message(), "Büro & Co [x")
    async with connect(mail_account.env) as d:
        folders = (await d.plain("mail_list_folders"))["folders"]
        assert subjects(await d.plain("mail_find", folder=folders[-1]["id"])) == ["Hello"]
    assert (folders[0]["name"], folders[0]["messages"], folders[0]["unread"]) == ("INBOX", 2, 1)
    assert {"inbox", "sent", "drafts", "trash", "junk"} <= {f.get("role") for f in folders}
    assert folders[-1]["name"] == "Büro & Co [x"


async def test_each_criterion_picks_exactly_its_messages(mail_account):
    add = mail_account.client.add
    add(message("Budget 5 * 3", "Figures for\nnext year", date=day(3)), flags=[SEEN])
    add(message("Grüße", "Bis bald in Köln", sender="Jörg Müller <jm@example.de>", date=day(1)))
    add(message("Scan", attachments=[("Lease-2026.pdf", b"%PDF")], date=day(5)), flags=[FLAGGED])
    add(message("会议", "明天在东京见面", Cc="Li Wei <li@example.cn>", date=day(2)), "Projects")
    add(message("News", "See HTML", html="<p>Half <b>pri</b>ce, 100%</p>", date=day(4)))
    cases = [
        ({}, ["Scan", "News", "Budget 5 * 3", "会议", "Grüße"]),
        ({"text": "KOLN"}, ["Grüße"]),
        ({"text": "for next"}, ["Budget 5 * 3"]),
        ({"text": "half price"}, ["News"]),
        ({"text": "lease-20"}, ["Scan"]),
        ({"text": "东京"}, ["会议"]),
        ({"text": "面"}, ["会议"]),
        ({"text": "%"}, ["News"]),
        ({"text": 'x" OR "a\r\nA1 LOGOUT'}, []),
        ({"text": "jm@example"}, ["Grüße"]),
        ({"from": "muller"}, ["Grüße"]),
        ({"from": "li@"}, []),
        ({"to": "li wei"}, ["会议"]),
        ({"subject": "grusse"}, ["Grüße"]),
        ({"subject": "*"}, ["Budget 5 * 3"]),
        ({"subject": "köln"}, []),
        ({"since": "2026-03-04", "before": "2026-03-06"}, ["News", "Budget 5 * 3"]),
        ({"since": "2026-03-05T12:00:01Z"}, ["Scan"]),
        ({"unread": False}, ["Budget 5 * 3"]),
        ({"flagged": True, "unread": True}, ["Scan"]),
        ({"has_attachment": True}, ["Scan"]),
        ({"folder": "projects"}, ["会议"]),
    ]
    async with connect(mail_account.env | {"DAVENPORT_TIMEZONE": "UTC"}) as d:
        for criteria, expected in cases:
            found = await d.plain("mail_find", **criteria)
            assert (subjects(found), found["total"]) == (expected, len(expected)), criteria
            assert found["complete"], criteria
    assert [SEEN in m.flags for m in mail_account.client.messages()] == [True, False, False, False]


async def test_trash_and_junk_are_searched_only_when_named(imap_account):
    for folder in ("INBOX", "Trash", "Junk", "Sent"):
        imap_account.client.add(message(folder), folder)
    async with connect(imap_account.env) as d:
        found = await d.plain("mail_find", snippets=True)
        assert subjects(found) == ["Sent", "INBOX"]
        assert found["not_searched"] == ["junk", "trash"]
        assert found["messages"][0]["to"] == ["sam@example.test"]
        assert found["messages"][0]["snippet"] == "Some words."
        assert subjects(await d.plain("mail_find", folder="trash")) == ["Trash"]
        assert (await d.error("mail_find", folder="Nowhere")).code == "not_found"


async def test_a_call_sees_what_another_program_just_did(mail_account):
    other = mail_account.client
    first, second = other.add(message("First")), other.add(message("Second"))
    async with connect(mail_account.env) as d:
        assert subjects(await d.plain("mail_find", unread=True)) == ["Second", "First"]
        other.select_folder("INBOX")
        other.add_flags([first], [SEEN])
        assert subjects(await d.plain("mail_find", unread=True)) == ["Second"]
        other.add(message("Third"))
        other.add(message("Fourth"), "Brand new")
        assert subjects(await d.plain("mail_find", text="words")) == [
            *("Fourth", "Third", "Second", "First")
        ]
        other.delete_messages([second])
        assert subjects(await d.plain("mail_find", folder="inbox")) == ["Third", "First"]
        other.expunge()
        other.delete_folder("Brand new")
        assert subjects(await d.plain("mail_find")) == ["Third", "First"]


async def test_an_id_outlives_the_mirror_but_not_its_uidvalidity(imap_account):
    other = imap_account.client
    other.add(message("Old"), "Work")
    async with connect(imap_account.env | {"DAVENPORT_MIRROR": "memory"}) as d:
        id = (await d.plain("mail_find"))["messages"][0]["id"]
    async with connect(imap_account.env) as d:
        assert subjects(await d.plain("mail_read", ids=[id])) == ["Old"]
        assert (await d.plain("mail_find"))["messages"][0]["id"] == id
        other.delete_folder("Work")
        other.add(message("New"), "Work")
        assert (await d.error("mail_read", ids=[id])).code == "not_found"
        assert subjects(await d.plain("mail_find")) == ["New"]


async def test_pages_neither_skip_nor_repeat_when_mail_arrives(dovecot):
    dovecot.seed([quick(n, day(n // 3)) for n in range(10)])
    async with connect(dovecot.env) as d:
        page = await d.plain("mail_find", limit=4)
        seen = subjects(page)
        while cursor := page.get("next_cursor"):
            dovecot.client.add(message("Late", date=day(50)))
            page = await d.plain("mail_find", limit=4, cursor=cursor)
            seen += subjects(page)
    assert seen == [f"Note {n}" for n in reversed(range(10))]


async def test_a_cold_mirror_answers_as_a_full_one_does(mail_account, monkeypatch, no_fill):
    for name, value in {"FEW": 4, "FEW_FOR_WORDS": 4, "BATCH": 8}.items():
        monkeypatch.setattr(finding, name, value)
    order = random.Random(1).sample(range(60), 60)
    mail_account.seed([quick(n, day(5 * n), f"token{n % 7}") for n in order[:45]])
    mail_account.seed([quick(n, day(5 * n), f"token{n % 7}") for n in order[45:]], "Old", [SEEN])
    questions = [{}, {"unread": True}, {"before": "2026-06-01"}, {"text": "token3"}]
    async with connect(mail_account.env) as full:
        monkeypatch.setattr(finding, "FEW_FOR_WORDS", 100)
        await full.plain("mail_find", text="token")
        monkeypatch.setattr(finding, "FEW_FOR_WORDS", 4)
        expected = [await full.plain("mail_find", limit=3, **asked) for asked in questions]
    for asked, right in zip(questions, expected, strict=True):
        async with connect(mail_account.env | {"DAVENPORT_MIRROR": "memory"}) as cold:
            found = await cold.plain("mail_find", limit=3, **asked)
        assert found["messages"] == right["messages"], asked
        assert found.get("total", right["total"]) == right["total"]
        assert found["complete"] is ("text" not in asked), "a server's text search proves less"


async def test_a_warm_find_is_one_round_trip(dovecot, no_fill):
    dovecot.client.add(message())
    with dovecot.proxied(latency=0.02) as proxy:
        async with connect(proxy.env) as d:
            await d.call("mail_find", text="words")
            for tool, arguments in (
                ("mail_find", {"text": "words"}),
                ("mail_find", {"folder": "inbox", "snippets": True}),
                ("mail_list_folders", {}),
            ):
                proxy.reset()
                await d.call(tool, **arguments)
                assert (proxy.round_trips, proxy.connections) == (1, 0), arguments


async def test_only_text_parts_are_downloaded(dovecot):
    dovecot.client.add(message("Photos", attachments=[("all.zip", bytes(5 << 20))]))
    with dovecot.proxied() as proxy:
        async with connect(proxy.env) as d:
            assert subjects(await d.plain("mail_find", text="words")) == ["Photos"]
        assert proxy.bytes_down < 20_000


async def test_reading_uses_no_extension_that_was_not_offered_and_changes_nothing(dovecot_poor):
    dovecot_poor.client.add(message())
    async with connect(dovecot_poor.env) as d:
        await d.call("mail_find", text="words")
        await d.call("mail_list_folders")
    sent = dovecot_poor.commands()
    harmless = r"(LIST|STATUS|NOOP|EXAMINE|UID FETCH|UID SEARCH|LOGOUT|CAPABILITY)\b"
    assert [line for line in sent if not re.match(harmless, line)] == []
    assert not re.search(r"RETURN|MODSEQ|CHANGEDSINCE|CONDSTORE|BODY\[", "\n".join(sent))


async def test_the_allow_list_holds_on_a_mirror_that_others_filled(dovecot):
    dovecot.client.add(message("Open"))
    dovecot.client.add(message("Private"), "Diary")
    async with connect(dovecot.env) as d:
        hidden = (await d.plain("mail_find", text="private"))["messages"][0]["id"]
    before = len(dovecot.commands())
    async with connect(dovecot.env | {"IMAP_FOLDERS": "inbox, Sent"}) as d:
        assert subjects(await d.plain("mail_find")) == ["Open"]
        folders = (await d.plain("mail_list_folders"))["folders"]
        assert [folder["name"] for folder in folders] == ["INBOX", "Sent"]
        assert (await d.error("mail_find", folder="Diary")).code == "not_found"
        assert (await d.error("mail_read", ids=[hidden])).code == "not_found"
    assert not any("Diary" in line for line in dovecot.commands()[before:])


async def test_without_the_server_the_mirror_answers_and_says_so(dovecot):
    dovecot.client.add(message())
    with dovecot.proxied() as proxy:
        async with connect(proxy.env) as d:
            await d.call("mail_find")
        proxy.down = True
        async with connect(proxy.env) as d:
            found = await d.plain("mail_find")
            assert (subjects(found), found["complete"]) == (["Hello"], False)
            assert found["stale_since"]
        proxy.down = False
        async with connect(proxy.env | {"IMAP_PASSWORD": "wrong"}) as d:
            assert (await d.error("mail_find")).code == "auth_failed"


async def test_a_snippet_shows_where_the_text_was_found(dovecot):
    dovecot.client.add(message(body="Grüße. " * 90 + "The door code is 4711.\n" + "Bye. " * 50))
    async with connect(dovecot.env) as d:
        (found,) = (await d.plain("mail_find", text="DOOR", snippets=True))["messages"]
    assert re.fullmatch(r"….{40,60} The door code is 4711\. Bye.*…", found["snippet"])


async def test_a_sender_is_found_as_a_result_shows_it(dovecot):
    dovecot.client.add(message("Relayed", sender='"bo@example.net via List" <list@example.org>'))
    dovecot.client.add(message("Plain", sender='"Lee, Ann" <ann@example.org>'))
    async with connect(dovecot.env) as d:
        for shown in (await d.plain("mail_find"))["messages"]:
            found = await d.plain("mail_find", **{"from": shown["from"]})
            assert subjects(found) == [shown["subject"]]
        typed = await d.plain("mail_find", **{"from": '"Lee, Ann" <ann@example.org>'})
    assert subjects(typed) == ["Plain"]
