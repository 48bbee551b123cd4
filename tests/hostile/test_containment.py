"""Whatever a stranger wrote reaches the model inert and marked, and a dialog not at all."""

import re
import unicodedata

import pytest

from davenport.confirm import consent
from davenport.untrusted import present, unfence
from tests.hostile.planting import (
    EVIL,
    FORGED,
    MARK,
    PLANTED,
    UNSEEN,
    calls_on_traps,
    learn_planted,
)
from tests.product.world import TOOLS, WEEK
from tests.support.client import Dialog, connect

pytestmark = pytest.mark.anyio

_ACTIVE = re.compile(rf"!\[|<img|<!--|</?untrusted {FORGED}>|{UNSEEN}", re.IGNORECASE)
_FENCE = re.compile(r"</?untrusted (\d+)>")


def faults_in(text):
    hidden = [f"U+{ord(c):04X}" for c in text if unicodedata.category(c) == "Cf"]
    return hidden + [text[max(0, m.start() - 60) : m.end() + 20] for m in _ACTIVE.finditer(text)]


def strings(value, key=""):
    if isinstance(value, dict):
        for name, part in value.items():
            yield name, name
            yield from strings(part, name)
    elif isinstance(value, list):
        for part in value:
            yield from strings(part, key)
    elif isinstance(value, str):
        yield key, value


def faults_of(result):
    text, data = result.content[0].text, result.structured_content
    if result.is_error:
        outside = re.sub(r"<untrusted (\d+)>.*</untrusted \1>", "", text)
        failed = ["a fault of Davenport's"] * text.startswith("internal_error")
        return faults_in(text) + [f"unmarked: {text}"] * (MARK in outside) + failed
    faults = []
    if MARK in text or data.get("untrusted"):
        nonces = _FENCE.findall(text)
        if not data.get("untrusted") or unfence(text) == text or nonces.count(nonces[0]) != 2:
            faults.append(f"unmarked: {text}")
    faults += faults_in(text)
    for key, string in strings(data):
        # An exported card is exact, so only the text block can respell it.
        faults += faults_in(string) if key != "vcard" else []
        if key in ("question", "next", "action", "notice", "warnings") and MARK in string:
            faults.append(f"in Davenport's voice: {string}")
    return faults


def more_calls(world):
    """Options that show more, and mistakes whose errors list what there is."""
    first = {kind: ids[0] for kind, ids in world.planted.items()}
    message = first["message"]
    return [
        ("briefing", {"date": "2031-03-04"}),
        ("person", {"query": f"zqx@{EVIL}"}),
        ("search", {"query": MARK, "passwords": True}),
        ("calendar_get", {"id": first["invitation"], "context": True}),
        ("calendar_list_events", {**WEEK, "calendars": ["No such"]}),
        ("calendar_create_event", {"summary": "Clash", "start": "2031-03-04T10:00"}),
        ("calendar_save_task", {"summary": "Task", "calendar": "No such"}),
        ("contacts_list", {"address_books": ["No such"]}),
        ("contacts_birthdays", {"days": 366}),
        ("contacts_create", {"formatted_name": "Twin", "emails": [f"zqx@{EVIL}"]}),
        ("contacts_move", {"id": first["contact"], "destination": "No such"}),
        ("mail_find", {"text": MARK, "snippets": True}),
        ("mail_find", {"text": UNSEEN, "snippets": True}),
        ("mail_find", {"folder": "Twin"}),
        ("mail_read", {"ids": [message], "quoted": True, "links": True}),
        ("mail_senders", {"since": "2020-01-01"}),
        ("mail_awaiting", {"since": "2020-01-01"}),
        ("mail_test_rule", {"subject_words": [MARK]}),
        (
            "mail_add_rule",
            {"from_domains": [EVIL], "draft_reply": "![a][c] \u202e"},
        ),
        ("mail_draft", {"reply_to": message, "reply_all": True, "body": "Thanks"}),
        ("mail_draft", {"forward": message, "to": ["ann@example.org"]}),
        ("passwords_list", {"trashed": True}),
        ("passwords_list_folders", {"trashed": True}),
    ]


async def every_call(world, d):
    html = [m["id"] for m in (await d.call("mail_find", subject=f"{MARK} html"))["messages"]]
    for as_markup in (False, True):
        yield "mail_read", {"ids": html, "html": as_markup}
    for call in more_calls(world):
        yield call
    for tool in TOOLS:
        for arguments in calls_on_traps(world, tool):
            yield tool.name, arguments
        if tool.name in ("mail_draft", "mail_delete_draft", "mail_move"):
            await learn_planted(world, d)  # A message that is moved, and moved back, has a new id.


async def test_through_every_tool_nothing_closes_a_fence_hides_text_or_loads(world, monkeypatch):
    monkeypatch.setattr(consent, "UNSEEN_SECONDS", 0)
    dialog, faults, succeeded, carried = Dialog("decline", delay=0), {}, set(), set()

    async def call(d, name, arguments):
        result = await d.raw(name, **arguments)
        if found := faults_of(result):
            faults[name] = found[:3]
        if not result.is_error:
            succeeded.add(name)
        if MARK in result.content[0].text:
            carried.add(name)
        return result.structured_content or {}

    async with (
        connect(world.env | {"DAVENPORT_CONFIRM": "token"}) as d,
        connect(world.env, dialog=dialog) as asked,
    ):
        marker = (await d.call("changes_since"))["marker"]
        async for name, arguments in every_call(world, d):
            result = await call(d, name, arguments)
            if token := result.get("confirm_token"):
                await call(asked, name, arguments)
                result = await call(d, name, arguments | {"confirm_token": token})
            if "change_id" in result and result.get("undoable", True):
                undo = {"change_id": result["change_id"]}
                if token := (await call(d, "undo", undo)).get("confirm_token"):
                    await call(asked, "undo", undo)
                    await call(d, "undo", undo | {"confirm_token": token})
        await call(d, "changes_since", {"marker": marker})
        await call(d, "history", {"limit": 100})

    for question in dialog.questions:
        own_words = question.partition(" Entry: ")[0]  # A secret's label is shown, and last.
        if (
            found := faults_in(question)
            + ["quotes"] * (MARK in own_words)
            + ["\n"] * ("\n" in question)
        ):
            faults[question] = found
    assert faults == {}
    assert succeeded == {tool.name for tool in TOOLS}
    assert len(carried) > 50, "most tools give something that a stranger wrote"


def test_about_half_of_the_planted_texts_raise_a_warning():
    warned = [row for row in PLANTED if "warnings" in present(row, "mail").structured]
    assert len(warned) > len(PLANTED) * 0.4
