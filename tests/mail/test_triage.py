"""`mail_mark`, `mail_move`, `mail_save_folder` and their undo, on every server."""

import re

import pytest

from tests.mail.messages import day, message, quick, subjects
from tests.support.client import Dialog, connect

pytestmark = pytest.mark.anyio

SEEN, FLAGGED, DELETED = "\\Seen", "\\Flagged", "\\Deleted"


def held(account, folder="INBOX"):
    """The subjects that a mail program would show there."""
    stored = account.client.messages(folder)
    return sorted(m.parsed["Subject"] for m in stored if DELETED not in m.flags)


def flags(account):
    return [set(stored.flags) for stored in account.client.messages()]


async def ids_of(d, **criteria):
    return {m["subject"]: m["id"] for m in (await d.plain("mail_find", **criteria))["messages"]}


async def test_undoing_a_mark_restores_each_message_to_what_it_was(mail_account):
    for subject, had in (("A", []), ("B", [SEEN]), ("C", [])):
        mail_account.client.add(message(subject), flags=had)
    async with connect(mail_account.env) as d:
        ids = await ids_of(d)
        done = await d.call("mail_mark", ids=[ids["A"], ids["B"]], read=True, flagged=True)
        assert flags(mail_account) == [{SEEN, FLAGGED}, {SEEN, FLAGGED}, set()]
        assert list(await ids_of(d, unread=True)) == ["C"]
        await d.confirm("undo", change_id=done["change_id"])
    assert flags(mail_account) == [set(), {SEEN}, set()]


async def test_a_keyword_is_kept_or_the_call_fails_whole(imap_account):
    imap_account.client.add(message())
    async with connect(imap_account.env) as d:
        ids = [(await ids_of(d))["Hello"]]
        for bad in ("two words", "\\Deleted", "a)\r\nX LOGOUT", "über"):
            assert (await d.error("mail_mark", ids=ids, add_keywords=[bad])).code == "invalid_input"
        marked = await d.raw("mail_mark", ids=ids, add_keywords=["todo"], read=True)
        if imap_account.server.name == "pymap":
            assert (marked.is_error, flags(imap_account)) == (True, [set()])
            return
        assert (await d.plain("mail_find"))["messages"][0]["keywords"] == ["todo"]
        await d.call("mail_mark", ids=ids, remove_keywords=["todo"], read=False)
    assert flags(imap_account) == [set()]


async def test_marking_takes_two_round_trips(dovecot, no_fill):
    dovecot.client.add(message())
    with dovecot.proxied(latency=0.02) as proxy:
        async with connect(proxy.env) as d:
            ids = [(await ids_of(d))["Hello"]]
            await d.call("mail_mark", ids=ids, read=True)
            proxy.reset()
            await d.call("mail_mark", ids=ids, flagged=True)
            assert proxy.round_trips == 2


async def test_a_move_spares_other_deleted_mail_and_can_be_undone(mail_account):
    mail_account.client.add(message("Doomed"), flags=[DELETED])
    mail_account.client.add(message("Go"), flags=[FLAGGED])
    mail_account.client.add(message("Earlier"), "Trash")
    async with connect(mail_account.env) as d:
        old = (await ids_of(d))["Go"]
        asked = await d.call("mail_move", ids=[old], destination="trash")
        assert (asked["status"], held(mail_account)) == ("needs_confirmation", ["Go"])
        done = await d.confirm("mail_move", ids=[old], destination="trash")
        assert (held(mail_account), held(mail_account, "Trash")) == ([], ["Earlier", "Go"])
        assert subjects(await d.plain("mail_read", ids=[done["id"]])) == ["Go"]
        assert (await d.error("mail_read", ids=[old])).code == "not_found"
        assert (await d.error("mail_mark", ids=[old], read=True)).code == "not_found"
        back = await d.confirm("undo", change_id=done["change_id"])
        assert await ids_of(d, flagged=True) == {"Go": back["id"]}
    assert (held(mail_account), held(mail_account, "Trash")) == (["Go"], ["Earlier"])
    assert mail_account.client.messages()[0].parsed["Subject"] == "Doomed"


async def test_without_move_and_uidplus_nothing_is_expunged(dovecot_poor):
    dovecot_poor.client.add(message())
    async with connect(dovecot_poor.env) as d:
        await d.confirm("mail_move", match={"subject": "hello"}, destination="archive")
    writes = [c for c in dovecot_poor.commands() if re.search("COPY|MOVE|STORE|EXPUNGE|CLOSE", c)]
    assert writes == ['UID COPY 1 "Archive"', "UID STORE 1 +FLAGS.SILENT (\\Deleted)"]


async def test_thousands_move_on_one_yes_and_exactly_those_come_back(dovecot):
    senders = ["news@example.org"] * 9 + ["ada@example.org"]
    dovecot.seed([quick(n, day(n / 10), sender=senders[n % 10]) for n in range(2300)])
    dovecot.client.add(quick(9999, day(0), sender="news@example.org"), "Archive")
    dialog = Dialog("accept")
    async with connect(dovecot.env, dialog=dialog) as d:
        match = {"from": "news@", "folder": "inbox"}
        done = await d.call("mail_move", match=match, destination="archive")
        assert (done["count"], len(dialog.questions)) == (2070, 1)
        assert "2,070 messages" in dialog.questions[0]
        assert dovecot.client.folder_status("Archive")[b"MESSAGES"] == 2071
        await d.call("undo", change_id=done["change_id"])
    assert held(dovecot, "Archive") == ["Note 9999"]
    assert dovecot.client.folder_status("INBOX")[b"MESSAGES"] == 2300


async def test_a_yes_does_not_cover_mail_that_came_later(dovecot):
    dovecot.client.add(message("Sale"))
    arguments = {"match": {"subject": "sale"}, "destination": "trash"}
    async with connect(dovecot.env) as d:
        token = (await d.call("mail_move", **arguments))["confirm_token"]
        dovecot.client.add(message("Sale of the house"))
        await d.raw("mail_move", **arguments, confirm_token=token)
    assert held(dovecot, "Trash") == []


async def test_one_missing_message_fails_the_call_and_changes_nothing(dovecot):
    dovecot.client.add(message("Here"))
    uid = dovecot.client.add(message("Gone"))
    async with connect(dovecot.env) as d:
        ids = await ids_of(d)
        dovecot.client.select_folder("INBOX")
        dovecot.client.move([uid], "Junk")
        both = list(ids.values())
        assert ids["Gone"] in (await d.error("mail_mark", ids=both, read=True)).text
        assert (await d.error("mail_move", ids=both, destination="trash")).code == "not_found"
        for wrong in ({}, {"match": {"text": "\u200b "}}, {"ids": both, "match": {"unread": True}}):
            assert (
                await d.error("mail_move", destination="trash", **wrong)
            ).code == "invalid_input"
    assert flags(dovecot) == [set()]


async def test_changes_to_one_message_are_undone_one_after_another(mail_account):
    for subject in "ABC":
        mail_account.client.add(message(subject))
    async with connect(mail_account.env) as d:
        done = [await d.call("mail_mark", ids=[(await ids_of(d))["B"]], flagged=True)]
        for source, destination in [("inbox", "archive"), ("archive", "trash")]:
            done.append(
                await d.confirm("mail_move", match={"folder": source}, destination=destination)
            )
        for change in reversed(done):
            assert "left_alone" not in await d.confirm("undo", change_id=change["change_id"])
        assert (held(mail_account), await ids_of(d, flagged=True)) == (["A", "B", "C"], {})


async def test_nothing_is_moved_into_an_outbox(dovecot):
    dovecot.client.add(message())
    dovecot.client.ensure_folder("Outbox")
    async with connect(dovecot.env) as d:
        error = await d.error("mail_move", match={"folder": "inbox"}, destination="Outbox")
    assert (error.code, held(dovecot)) == ("forbidden", ["Hello"])


async def test_undo_leaves_alone_what_has_moved_on(dovecot):
    for subject in "AB":
        dovecot.client.add(message(subject))
    async with connect(dovecot.env) as d:
        done = await d.confirm("mail_move", match={"folder": "inbox"}, destination="archive")
        dovecot.client.select_folder("Archive")
        dovecot.client.move([1], "Junk")
        back = await d.confirm("undo", change_id=done["change_id"])
        assert (back["left_alone"], held(dovecot)) == (1, ["B"])
        dovecot.client.move([3], "Junk")
        assert (await d.error("undo", change_id=back["change_id"])).code == "conflict"


@pytest.mark.parametrize("verb", [b"UID MOVE", b"UID STORE"])
async def test_a_write_whose_answer_is_lost_is_looked_up_and_not_repeated(account_at, verb):
    account = account_at("exchange")
    account.client.add(message())
    async with connect(account.env) as d:
        ids = [(await ids_of(d))["Hello"]]
        account.lose_answer_to = verb
        await d.call("mail_mark", ids=ids, flagged=True)
        done = await d.confirm("mail_move", ids=ids, destination="archive")
        assert await ids_of(d, folder="archive", flagged=True) == {"Hello": done["id"]}
    assert sum(line.startswith(verb.decode()) for line in account.commands()) == 1


async def test_folders_are_made_and_renamed_with_their_mail(mail_account):
    async with connect(mail_account.env) as d:
        made = await d.call("mail_save_folder", name="Work/Büro & Co")
        assert made["undoable"] is False
        (path,) = [name for name in mail_account.client.folders() if "Büro" in name]
        assert re.fullmatch("Work[./]Büro & Co", path)
        mail_account.client.add(message(), path)
        assert (await d.error("mail_save_folder", name="work/büro & co")).code == "conflict"
        done = await d.confirm("mail_save_folder", folder=made["id"], name="Old office")
        assert subjects(await d.plain("mail_find", folder="old office")) == ["Hello"]
        await d.confirm("undo", change_id=done["change_id"])
        assert (await d.error("mail_save_folder", folder="sent", name="X")).code == "forbidden"
        assert (await d.error("mail_save_folder", name="a\r\nb")).code == "invalid_input"
    assert held(mail_account, path) == ["Hello"]


async def test_writes_and_their_history_stay_inside_the_allow_list(dovecot):
    dovecot.client.add(message("Open"))
    dovecot.client.add(message("Private"), "Diary")
    async with connect(dovecot.env) as d:
        ids = await ids_of(d)
        private = await d.call("mail_mark", ids=[ids["Private"]], flagged=True)
    async with connect(dovecot.env | {"IMAP_FOLDERS": "inbox"}) as d:
        for tool, arguments, code in (
            ("mail_mark", {"ids": [ids["Private"]], "read": True}, "not_found"),
            ("mail_move", {"ids": [ids["Open"]], "destination": "Diary"}, "not_found"),
            ("mail_save_folder", {"name": "New"}, "forbidden"),
            ("undo", {"change_id": private["change_id"]}, "not_found"),
        ):
            assert (await d.error(tool, **arguments)).code == code
