from datetime import UTC, datetime
from email import message_from_bytes, policy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from davenport import InvalidInput
from davenport.topics import File
from davenport_mail.attachments import Attached
from davenport_mail.drafts.request import Request
from davenport_mail.drafts.versions import Author, new_draft
from davenport_mail.mime import parse_message
from tests.mail.documents import PNG
from tests.mail.letters import ANN, id_of, letter, read
from tests.support.client import connect

pytestmark = pytest.mark.anyio

SAM, ALIAS = "sam@example.org", "s.vask@example.com"
SETTINGS = {"DAVENPORT_EMAIL": f"{SAM},{ALIAS}", "DAVENPORT_TIMEZONE": "Europe/Berlin"}
AUTHOR = Author([SAM], datetime(2027, 2, 1, tzinfo=UTC))
MAP = ("Lageplan Süd.png", "image/png", PNG)


def session(account):
    return connect(account.env | SETTINGS)


def drafts(account, folder="Drafts"):
    """Without the copies that a server with neither MOVE nor UIDPLUS can only mark as deleted."""
    return [each for each in account.client.messages(folder) if "\\Deleted" not in each.flags]


def the_draft(account):
    (draft,) = drafts(account)
    return draft.parsed


def text_of(message, kind="plain"):
    return message.get_body([kind]).get_content().replace("\r\n", "\n").rstrip()


def files_of(message):
    named = (part for part in message.walk() if part.get_filename())
    return [(p.get_filename(), p.get_content_type(), p.get_payload(decode=True)) for p in named]


async def test_a_new_draft_is_stored_as_asked_and_undo_trashes_it(imap_account):
    imap_account.client.add(letter("Earlier", from_=f"Sam Väsk <{SAM}>"), "Sent")
    async with session(imap_account) as davenport:
        await davenport.call("mail_find")
        saved = await davenport.plain(
            "mail_draft",
            to=["Müller, Bo <bo@bücher.example>"],
            cc=["a@example.org, b@example.org"],
            bcc=["c@example.org"],
            subject="Grüße",
            body="Schöne\nWoche",
        )
        assert (await read(davenport, saved["id"]))["body"] == "Schöne\nWoche"
        (stored,) = drafts(imap_account)
        await davenport.confirm("undo", change_id=saved["change_id"])
    assert stored.flags == {"\\Draft", "\\Seen"}
    assert stored.data.isascii() and b"\n" not in stored.data.replace(b"\r\n", b"")
    assert [stored.parsed[name] for name in ("From", "To", "Cc", "Bcc", "Subject")] == [
        f"Sam Väsk <{SAM}>",
        '"Müller, Bo" <bo@xn--bcher-kva.example>',
        "a@example.org, b@example.org",
        "c@example.org",
        "Grüße",
    ]
    assert (len(drafts(imap_account)), len(drafts(imap_account, "Trash"))) == (0, 1)


async def test_a_reply_to_all_threads_quotes_and_comes_from_the_address_written_to(imap_account):
    original = letter(
        "Lunch",
        "At noon?\n\n> Hungry",
        to=f"{ALIAS}, bo@example.net",
        cc="Sam <SAM+lists@example.org>, cy@example.net, desk@example.org",
        reply_to="desk@example.org",
        message_id="<2@x>",
        references="<1@x>",
    )
    imap_account.client.add(original)
    async with session(imap_account) as davenport:
        id = await id_of(davenport, "Lunch")
        saved = await davenport.plain("mail_draft", reply_to=id, reply_all=True, body="Yes.")
    draft = the_draft(imap_account)
    assert [draft[name] for name in ("From", "To", "Cc", "Subject", "In-Reply-To")] == [
        *(ALIAS, "desk@example.org", "bo@example.net, cy@example.net", "Re: Lunch", "<2@x>")
    ]
    assert draft["References"].split() == ["<1@x>", "<2@x>"]
    assert text_of(draft) == (
        f"Yes.\n\nOn Mon, 01 Feb 2027 at 10:00, {ANN} wrote:\n> At noon?\n>\n>> Hungry"
    )
    assert saved["to"] == ["desk@example.org"]
    assert "Replies go to another address" in saved["warnings"][0]
    assert imap_account.client.messages()[0].flags == set()


async def test_a_reply_to_ones_own_message_goes_to_its_recipients(dovecot):
    dovecot.client.add(letter("RE: Lunch", from_=ALIAS, to=ANN, cc="bo@example.net"), "Sent")
    async with session(dovecot) as davenport:
        await davenport.call("mail_draft", reply_to=await id_of(davenport, "RE: Lunch"), body="?")
    draft = the_draft(dovecot)
    assert [draft[name] for name in ("From", "To", "Cc", "Subject")] == [
        *(ALIAS, ANN, None, "RE: Lunch")
    ]


async def test_a_warm_reply_takes_at_most_three_round_trips(dovecot):
    dovecot.client.add(letter("Lunch"))
    with dovecot.proxied(latency=0.02) as proxy:
        async with connect(proxy.env) as davenport:
            id = await id_of(davenport, "Lunch", text="hello")
            proxy.reset()
            await davenport.call("mail_draft", reply_to=id, body="Yes.")
            assert proxy.round_trips <= 3


async def test_a_forward_carries_the_text_and_the_attachments(imap_account):
    imap_account.client.add(letter("Plan", None, html="<p>See <b>map</b>", files=[MAP]))
    async with session(imap_account) as davenport:
        id = await id_of(davenport, "Plan")
        await davenport.call("mail_draft", forward=id, to=["bo@example.net"], html="<i>Look</i>")
    draft = the_draft(imap_account)
    assert (draft["Subject"], draft["In-Reply-To"], files_of(draft)) == ("Fwd: Plan", None, [MAP])
    assert text_of(draft).startswith("Look\n\n") and text_of(draft).endswith("\n\nSee map")
    assert "Ann Lee &lt;ann@example.org&gt;" in text_of(draft, "html")


async def test_a_drafts_html_neither_loads_nor_hides_anything(dovecot):
    html = (
        '<p style="background:url(https://t.example/a)">See <a href="https://example.org/">this</a>'
        '<img src="https://t.example/b"></p><p hidden>More</p>'
    )
    async with session(dovecot) as davenport:
        await davenport.call("mail_draft", to=["bo@example.net"], html=html)
    assert (
        text_of(the_draft(dovecot), "html") == '<p>See <a href="https://example.org/">this</a></p>'
    )


async def test_staged_files_attachments_and_whole_messages_can_be_attached(dovecot):
    dovecot.client.add(letter("Plan", files=[MAP]))
    async with session(dovecot) as davenport:
        message = await read(davenport, await id_of(davenport, "Plan"))
        staged = await davenport.plain("mail_stage_attachment", name="n.txt", content="Grüße")
        ids = [staged["id"], message["attachments"][0]["id"], message["id"]]
        await davenport.call("mail_draft", body="Here.", attachments=ids)
    note, picture, whole = the_draft(dovecot).iter_attachments()
    assert (note.get_content(), picture.get_content()) == ("Grüße", PNG)
    assert whole.get_content()["Subject"] == "Plan"


async def test_editing_keeps_attachments_quote_and_thread_and_can_be_undone(mail_account):
    mail_account.client.add(letter("Plan", "Coming?", files=[MAP], message_id="<1@x>"))
    async with session(mail_account) as davenport:
        message = await read(davenport, await id_of(davenport, "Plan"))
        files = [message["attachments"][0]["id"]]
        old = await davenport.call(
            "mail_draft", reply_to=message["id"], body="No", attachments=files
        )
        (before,) = drafts(mail_account)
        new = await davenport.confirm("mail_draft", id=old["id"], body="Yes")
        after = the_draft(mail_account)
        assert (await read(davenport, new["id"]))["body"] == "Yes"
        assert [each.data for each in drafts(mail_account, "Trash")] == [before.data]
        await davenport.confirm("undo", change_id=new["change_id"])
    assert text_of(after) == text_of(before.parsed).replace("No", "Yes", 1)
    assert (after["To"], after["In-Reply-To"], files_of(after)) == (ANN, "<1@x>", [MAP])
    assert [each.data for each in drafts(mail_account)] == [before.data]


async def test_an_edit_touches_only_what_it_names(dovecot):
    html = "<p>Zero\u200bwidth <span hidden>note</span>"
    raw = letter("Old", html=html, files=[MAP], cc="bo@example.net", x_mailer="Other 1.0")
    dovecot.client.add(raw, "Drafts", ["\\Draft"])
    (before,) = drafts(dovecot)
    async with session(dovecot) as davenport:
        id = await id_of(davenport, "Old")
        id = (await davenport.confirm("mail_draft", id=id, subject="New", clear=["cc"]))["id"]
        (after,) = drafts(dovecot)
        await davenport.confirm("mail_draft", id=id, clear=["attachments"])
    assert after.data.partition(b"\r\n\r\n")[2] == before.data.partition(b"\r\n\r\n")[2]
    assert [after.parsed[name] for name in ("Subject", "Cc", "From", "X-Mailer")] == [
        *("New", None, ANN, "Other 1.0")
    ]
    bare = the_draft(dovecot)
    assert (files_of(bare), text_of(bare), text_of(bare, "html")) == ([], "Hello.", html)


async def test_an_edit_adds_a_file_beside_the_others_and_keeps_a_forwarded_text(dovecot):
    dovecot.client.add(letter("Plan", "The plan", files=[MAP]))
    async with session(dovecot) as davenport:
        id = (await davenport.call("mail_draft", forward=await id_of(davenport, "Plan")))["id"]
        id = (await davenport.confirm("mail_draft", id=id, body="Look"))["id"]
        staged = await davenport.call("mail_stage_attachment", name="n.txt", content="Note")
        await davenport.confirm("mail_draft", id=id, attachments=[staged["id"]])
    draft = the_draft(dovecot)
    assert [part.get_filename() for part in draft.iter_attachments()] == [MAP[0], "n.txt"]
    assert text_of(draft).startswith("Look\n\n---") and text_of(draft).endswith("\n\nThe plan")


async def test_deleting_a_draft_asks_trashes_it_and_can_be_undone(mail_account):
    mail_account.client.add(letter("Old"), "Drafts", ["\\Draft"])
    async with session(mail_account) as davenport:
        done = await davenport.confirm("mail_delete_draft", id=await id_of(davenport, "Old"))
        assert (len(drafts(mail_account)), len(drafts(mail_account, "Trash"))) == (0, 1)
        await davenport.confirm("undo", change_id=done["change_id"])
    assert (len(drafts(mail_account)), len(drafts(mail_account, "Trash"))) == (1, 0)


async def test_only_a_draft_in_drafts_can_be_edited_or_deleted(dovecot):
    dovecot.client.add(letter("Elsewhere"), "INBOX", ["\\Draft"])
    dovecot.client.add(letter("Unflagged"), "Drafts")
    async with session(dovecot) as davenport:
        for subject in ("Elsewhere", "Unflagged"):
            id = await id_of(davenport, subject)
            assert (await davenport.error("mail_delete_draft", id=id)).code == "forbidden"
            assert (await davenport.error("mail_draft", id=id, body="x")).code == "forbidden"
    assert (len(drafts(dovecot)), len(drafts(dovecot, "Trash"))) == (1, 0)


async def test_what_makes_no_draft_is_refused_and_nothing_is_stored(dovecot):
    dovecot.client.add(letter("Lunch"))
    async with session(dovecot) as davenport:
        id = await id_of(davenport, "Lunch")
        for arguments in (
            {},
            {"to": ["Ann"]},
            {"to": ["a@example.org\r\nBcc: thief@example.com"]},
            {"body": "x", "from": "boss@example.org"},
            {"body": "x", "reply_all": True},
            {"reply_to": id, "forward": id},
        ):
            assert (await davenport.error("mail_draft", **arguments)).code == "invalid_input"
    assert drafts(dovecot) == []


async def test_a_hostile_original_adds_no_header_to_the_reply(dovecot):
    smuggled = "=?utf-8?q?x=0D=0ABcc:_thief@example.com?="
    twice = "=?utf-8?q?=3D=3Futf-8=3Fq=3Fx=3D0ABcc:=5Fthief@example.com=3F=3D?="
    dovecot.client.add(f"From: {smuggled} <a@example.org>\nSubject: {twice}\nMessage-ID: <é>\n\nHi")
    async with session(dovecot) as davenport:
        (found,) = (await davenport.plain("mail_find"))["messages"]
        await davenport.call("mail_draft", reply_to=found["id"], body="No.")
    draft = the_draft(dovecot)
    assert ([a.addr_spec for a in draft["To"].addresses], draft["Bcc"]) == (["a@example.org"], None)
    assert draft["Subject"] == f"Re: {found['subject']}"


HOSTILE = st.lists(
    st.sampled_from(
        [*'\r\n\x0b\x85\u2028\0 ";,<>\\é王', "Bcc: t@x.org", "=?utf-8?q?=0A?=", "x" * 300, "a"]
    ),
    min_size=1,
).map("".join)
OUR_FIELDS = {"Date", "Message-ID", "From", "To", "Subject", "MIME-Version", "Content-Type"}


@given(HOSTILE, HOSTILE, HOSTILE, HOSTILE)
def test_no_argument_can_add_a_header(subject, name, body, file_name):
    files = [Attached(File(file_name, file_name, b"x"), file_name)]
    try:
        raw = new_draft(Request(body, to=[f'"{name}" <a@x.org>'], subject=subject), AUTHOR, files)
    except InvalidInput:
        raw = new_draft(Request(body, to=["a@x.org"], subject=subject), AUTHOR, files)
    message = message_from_bytes(raw, policy=policy.compat32)
    assert set(message) <= OUR_FIELDS and len(message) == len(set(message))
    assert [len(part) for part in message.get_payload()] == [2, 3]
    assert raw.isascii() and b"\0" not in raw and max(map(len, raw.split(b"\r\n"))) <= 998
    assert parse_message(raw).headers.subject == " ".join(subject.split())[:1000]


async def test_a_forward_keeps_the_originals_tables_and_links_also_through_an_edit(dovecot):
    table = '<table><tr><td><b>May</b></td><td><a href="https://example.org/x">900</a></td></tr></table>'
    unseen = '<style>div{display:none}</style><img src="https://t.example/a"><p hidden>More</p>'
    dovecot.client.add(letter("Rent", "May 900", html=table + unseen))
    async with session(dovecot) as davenport:
        id = await id_of(davenport, "Rent")
        id = (await davenport.call("mail_draft", forward=id, body="a < b"))["id"]
        first = text_of(the_draft(dovecot), "html")
        await davenport.confirm("mail_draft", id=id, body="Look")
    edited = text_of(the_draft(dovecot), "html")
    assert first.startswith("<div>a &lt; b</div>") and edited.startswith("<div>Look</div>")
    for markup in (first, edited):
        assert table in markup and markup.count("Subject: Rent<br>") == 1
        assert not any(word in markup for word in ("style", "t.example", "More"))
    assert "a &lt; b" not in edited


async def test_a_forward_keeps_plain_parts_that_stand_beside_html(dovecot):
    raw = (
        "Subject: Mixed\nContent-Type: multipart/mixed; boundary=b\n\n--b\n"
        "Content-Type: text/html\n\n<b>Above</b>\n--b\nContent-Type: text/plain\n\nBelow\n--b--\n"
    )
    dovecot.client.add(raw)
    async with session(dovecot) as davenport:
        await davenport.call("mail_draft", forward=await id_of(davenport, "Mixed"))
    assert text_of(the_draft(dovecot), "html").endswith("<b>Above</b>\n<div>Below</div>")


@pytest.mark.parametrize(
    "forwarded",
    [
        "---------- Forwarded message ---------\nFrom: Ann <ann@example.org>\n\nThe plan",
        "-------- Weitergeleitete Nachricht --------\nBetreff: Plan\n\nThe plan",
        "> Begin forwarded message:\n>\n> From: Ann <ann@example.org>\n>\n> The plan",
    ],
)
async def test_new_words_keep_what_another_programs_draft_forwards(dovecot, forwarded):
    dovecot.client.add(letter("Fwd: Plan", f"Old words\n\n{forwarded}"), "Drafts", ["\\Draft"])
    async with session(dovecot) as davenport:
        id = await id_of(davenport, "Fwd: Plan")
        await davenport.confirm("mail_draft", id=id, body="See the forwarded message:")
    assert text_of(the_draft(dovecot)) == f"See the forwarded message:\n\n{forwarded}"
