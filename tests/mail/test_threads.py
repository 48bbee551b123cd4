import pytest

from davenport_mail import threads
from tests.mail.letters import id_of, ids_by_subject, letter
from tests.support.client import connect

pytestmark = pytest.mark.anyio

QUOTE = "\n\nOn Mon, 1 Feb 2027 at 08:00, Ann <ann@example.org> wrote:\n> Earlier words"


def turn(number, text, *parents, **headers):
    if parents:
        headers |= {"in_reply_to": f"<{parents[-1]}@x>"}
    if len(parents) > 1:
        headers |= {"references": " ".join(f"<{parent}@x>" for parent in parents)}
    date = f"Mon, 01 Feb 2027 09:{number:02}:00 +0000"
    return letter(f"Turn {number}", text, message_id=f"<{number}@x>", date=date, **headers)


async def bodies(davenport, id):
    thread = await davenport.plain("mail_read_thread", id=id)
    return [message["body"] for message in thread["messages"]]


async def test_a_thread_spans_folders_in_order_and_repeats_nothing(mail_account):
    add = mail_account.client.add
    add(turn(4, "Four" + QUOTE, 3))  # Its sender's program writes no References.
    add(turn(3, "Three" + QUOTE, 1, 2))
    add(turn(2, "Two" + QUOTE, 1), "Sent")
    add(turn(2, "Two" + QUOTE, 1))
    add(turn(1, "One"), "Trash")
    add(turn(5, "Discarded", 1, 4), "Trash", ["\\Draft"])
    add(turn(6, "Unrelated"))
    async with connect(mail_account.env) as davenport:
        ids = await ids_by_subject(davenport)
        for start in (ids["Turn 4"], await id_of(davenport, "Turn 1", folder="trash")):
            assert await bodies(davenport, start) == ["One", "Two", "Three", "Four"]
        add(turn(7, "Seven", 1, 4), "Archive")
        assert (await bodies(davenport, ids["Turn 3"]))[-1] == "Seven"
    assert not any("\\Seen" in message.flags for message in mail_account.client.messages())


async def test_history_that_no_message_here_holds_stays_quoted(dovecot):
    dovecot.seed([turn(2, "Adding Sam" + QUOTE, 1), turn(3, "Welcome" + QUOTE, 1, 2)])
    async with connect(dovecot.env) as davenport:
        found = await bodies(davenport, await id_of(davenport, "Turn 3"))
    assert found == ["Adding Sam" + QUOTE, "Welcome"]


async def test_a_reused_message_id_hides_nothing_and_a_missing_one_joins_nothing(dovecot):
    forged = turn(1, "Forged", from_="thief@example.net").replace(b"Turn 1", b"Copy")
    dovecot.seed([turn(1, "Real"), forged, letter("Bare", "Alone"), letter("Other", "Too")])
    async with connect(dovecot.env) as davenport:
        ids = await ids_by_subject(davenport)
        assert await bodies(davenport, ids["Copy"]) == ["Real", "Forged"]
        assert await bodies(davenport, ids["Bare"]) == ["Alone"]


async def test_a_thread_leaves_out_folders_outside_the_allow_list(dovecot):
    dovecot.client.add(turn(1, "One"))
    dovecot.client.add(turn(2, "Two", 1), "Sent")
    async with connect(dovecot.env) as davenport:
        id = await id_of(davenport, "Turn 1")
    async with connect(dovecot.env | {"IMAP_FOLDERS": "INBOX"}) as davenport:
        assert await bodies(davenport, id) == ["One"]


async def test_a_long_thread_is_paged_and_takes_two_round_trips(dovecot):
    dovecot.seed([turn(1, "1"), *(turn(n, str(n), 1, n - 1) for n in range(2, 31))])
    with dovecot.proxied(latency=0.02) as proxy:
        async with connect(proxy.env) as davenport:
            id = await id_of(davenport, "Turn 9", text="turn")
            first = await davenport.plain("mail_read_thread", id=id)
            proxy.reset()
            rest = await davenport.plain("mail_read_thread", id=id, cursor=first["next_cursor"])
            assert proxy.round_trips == 2
    assert [int(each["body"]) for each in first["messages"] + rest["messages"]] == [*range(1, 31)]
    assert (first["total"], "next_cursor" in rest) == (30, False)


async def test_with_much_unmirrored_the_server_finds_the_thread(imap_account, monkeypatch, no_fill):
    imap_account.client.add(turn(1, "One"), "Archive")
    imap_account.client.add(turn(2, "Two", 1))
    imap_account.client.add(turn(3, "Three", 1, 2), "Sent")
    monkeypatch.setattr(threads, "FEW_FOR_WORDS", 0)
    async with connect(imap_account.env) as davenport:
        id = await id_of(davenport, "Turn 2", folder="inbox")
        thread = await davenport.plain("mail_read_thread", id=id)
    assert [message["body"] for message in thread["messages"]] == ["One", "Two", "Three"]
    assert thread["complete"] is False
