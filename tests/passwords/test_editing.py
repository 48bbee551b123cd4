import asyncio
import json

import pytest

from davenport_passwords import dictation
from tests.passwords.staging import ROOT, UNKNOWN, asked, just_before, lose, plain_only, writes
from tests.support.client import connect

pytestmark = pytest.mark.anyio

PIN = {"label": "PIN", "type": "secret", "value": "0420"}
VOLATILE = ("revision", "updated", "edited", "client")


def content(sam, item):
    shown = sam.read(item)
    return {name: shown[name] for name in shown.keys() - VOLATILE} | {"tags": tags(sam, item)}


def tags(sam, item):
    return sorted(sam.read(tag)["label"] for tag in sam.read(item).get("tags", ()))


def full_entry(sam, **fields):
    return sam.add_password(
        "Bank",
        "old secret",
        username="sam",
        url="https://bank.example",
        notes="line one\r\nline two",
        customFields='[{"label": "kept", "type": "odd", "value": "as it is", "blank": 1}]',
        folder=sam.add_folder("Money"),
        tags=[sam.add_tag("Blue")],
        favorite=True,
        **fields,
    )


async def test_an_entry_is_created_with_every_field_and_nobody_is_asked(davenport, sam, dialog):
    folder, blue = sam.add_folder("Money"), sam.add_tag("Blue")
    given = {
        "label": "Café 🔑",
        "password": ' a"b\\c ',
        "username": "sam",
        "url": "u",
        "notes": "n\n",
    }

    done = await davenport.call(
        "passwords_create", **given, folder="money", tags=["BLUE", "New", "new"], customFields=[PIN]
    )

    stored = sam.read(done["id"])
    assert {name: stored[name] for name in given} == given
    assert (stored["folder"], json.loads(stored["customFields"])) == (folder, [PIN])
    assert (tags(sam, done["id"]), stored["tags"].count(blue)) == (["Blue", "New"], 1)
    assert not dialog.questions


async def test_a_generated_password_reaches_the_vault_and_not_the_model(davenport, sam, dialog):
    created = await davenport.call("passwords_create", label="Shop", generate=True)
    first = sam.read(created["id"])["password"]
    updated = await davenport.call("passwords_update", id=created["id"], generate=True, length=12)
    second = sam.read(created["id"])["password"]

    assert (len(first), len(second)) == (24, 12)
    said = json.dumps([created, updated, dialog.questions])
    assert first not in said and second not in said


@pytest.mark.parametrize("hidden", [False, True])
async def test_an_update_changes_only_what_it_names_and_can_be_undone(
    davenport, server, sam, hidden
):
    entry = full_entry(sam, hidden=hidden, edited=1_700_000_000)
    before, revision = content(sam, entry), sam.read(entry)["revision"]

    done = await davenport.call("passwords_update", id=entry, username="samira", notes="", url="")

    assert content(sam, entry) == before | {"username": "samira"}
    assert (sam.read(entry)["edited"], writes(server)[0].body["revision"]) == (
        1_700_000_000,
        revision,
    )
    await davenport.call("undo", change_id=done["change_id"])
    assert content(sam, entry) == before


async def test_fields_are_cleared_appended_to_and_restored_by_undos_in_turn(davenport, sam):
    entry = full_entry(sam)
    before = content(sam, entry)

    first = await davenport.call(
        "passwords_update",
        id=entry,
        append_note="three",
        password="new",
        add_tags=["Red"],
        remove_tags=["blue"],
    )
    second = await davenport.call(
        "passwords_update", id=entry, url=None, clear=["customFields", "folder"]
    )

    now = content(sam, entry)
    assert (now["notes"], now["tags"]) == ("line one\r\nline two\nthree", ["Red"])
    assert (now["url"], now["customFields"], now["folder"]) == ("", "", ROOT)
    assert (await davenport.error("undo", change_id=first["change_id"])).code == "conflict"
    for done in (second, first):
        await davenport.call("undo", change_id=done["change_id"])
    assert content(sam, entry) == before


async def test_the_last_tag_comes_off_and_links_to_trashed_tags_survive(davenport, sam):
    blue, gone = sam.add_tag("Blue"), sam.add_tag("Gone")
    one, two = (
        sam.add_password("1", "x", tags=[blue]),
        sam.add_password("2", "x", tags=[blue, gone]),
    )
    sam.trash(gone)

    for entry in (one, two):
        await davenport.call("passwords_update", id=entry, remove_tags=["Blue"])

    sam.restore(gone)
    assert (tags(sam, one), tags(sam, two)) == ([], ["Gone"])


async def test_a_tagged_entry_can_be_unhidden(davenport, sam):
    entry = full_entry(sam, hidden=True)
    before = content(sam, entry)
    await davenport.call("passwords_update", id=entry, hidden=False)
    assert content(sam, entry) == before | {"hidden": False}


async def test_an_edit_made_elsewhere_is_never_overwritten(davenport, server, sam):
    entry = sam.add_password("Bank", "old")
    just_before(server, "password/update", lambda: sam.edit(entry, password="theirs"))

    error = await davenport.error("passwords_update", id=entry, label="Ours")

    assert (error.code, len(writes(server))) == ("conflict", 1)
    assert (sam.read(entry)["label"], sam.read(entry)["password"]) == ("Bank", "theirs")


async def test_trash_restore_and_their_undos_never_roll_back(davenport, server, sam):
    created = await davenport.call("passwords_create", label="Bank", password="first")
    entry = created["id"]
    await davenport.call("undo", change_id=created["change_id"])
    assert sam.read(entry)["trashed"]
    assert (await davenport.error("passwords_delete", id=entry)).code == "conflict"

    sam.edit(entry, password="second")
    restored = await davenport.call("passwords_restore", id=entry)
    assert (await davenport.error("passwords_restore", id=entry)).code == "conflict"
    trashed = await davenport.call("undo", change_id=restored["change_id"])
    assert sam.read(entry)["trashed"]
    await davenport.call("undo", change_id=trashed["change_id"])

    assert (sam.read(entry)["trashed"], sam.read(entry)["password"]) == (False, "second")
    assert [request.body for request in asked(server, "password/restore")] == [{"id": entry}] * 2


@plain_only
async def test_a_delete_that_races_another_destroys_nothing(davenport, server, sam):
    entry = sam.add_password("Bank", "x")
    just_before(server, "password/delete", lambda: sam.trash(entry))
    assert (await davenport.error("passwords_delete", id=entry)).code == "conflict"
    assert sam.read(entry)["trashed"]


@pytest.mark.parametrize("landed", [True, False])
async def test_a_write_whose_answer_is_lost_is_looked_up_and_not_repeated(
    davenport, server, sam, landed
):
    entry = sam.add_password("Bank", "old")
    for verb, arguments in [
        ("create", {"label": "New", "generate": True, "tags": ["Blue"]}),
        ("update", {"id": entry, "generate": True, "add_tags": ["Red"]}),
        ("delete", {"id": entry}),
    ]:
        lose(server, f"password/{verb}", after_serving=landed)
        if landed:
            assert (await davenport.call(f"passwords_{verb}", **arguments))["id"] in sam.ids()
        else:
            assert (
                await davenport.error(f"passwords_{verb}", **arguments)
            ).code == "outcome_unknown"
        assert len(asked(server, f"password/{verb}")) == 1
    assert len(sam.ids()) == 1 + landed


@plain_only
async def test_an_error_after_the_entry_was_saved_is_not_called_a_failure(davenport, server, sam):
    tag = sam.add_tag("Blue")
    just_before(server, "password/create", lambda: [sam.trash(tag), sam.trash(tag)])
    error = await davenport.error("passwords_create", label="Bank", password="x", tags=["Blue"])
    assert (error.code, len(sam.ids())) == ("outcome_unknown", 1)


async def test_a_read_only_share_refuses_content_and_takes_the_rest(davenport, server, sam):
    alex, folder = server.add_user("alex"), sam.add_folder("From Alex")
    copy = alex.share(alex.add_password("Wi-Fi", "theirs"), sam)

    error = await davenport.error("passwords_update", id=copy, password="ours")
    assert (error.code, "read-only" in error.text, writes(server)) == ("forbidden", True, [])
    assert (await davenport.error("passwords_update", id=copy, hidden=True)).code == "forbidden"

    await davenport.call("passwords_update", id=copy, folder="From Alex", favorite=True)
    assert (sam.read(copy)["folder"], sam.read(copy)["favorite"]) == (folder, True)


@plain_only
async def test_what_the_server_would_get_wrong_is_refused_before_any_write(davenport, server, sam):
    hidden, trashed = sam.add_folder("Hidden", hidden=True), sam.add_folder("Trashed")
    sam.trash(trashed)
    value = "v" * 321
    for arguments, code, says in [
        ({"folder": UNKNOWN}, "not_found", "no such folder"),
        ({"folder": "Nowhere"}, "not_found", "no such folder"),
        ({"folder": hidden}, "invalid_input", "hidden folder"),
        ({"folder": trashed}, "conflict", "Restore it first"),
        ({"tags": [UNKNOWN]}, "not_found", "no such tag"),
        ({"password": "0"}, "invalid_input", '"0"'),
        ({"password": ""}, "invalid_input", "or generate"),
        ({"label": "  "}, "invalid_input", "blank"),
        ({"generate": True}, "invalid_input", "not both"),
        ({"notes": "n" * 4097}, "invalid_input", "4,097 characters"),
        ({"customFields": [PIN] * 21}, "invalid_input", "21 fields"),
        ({"customFields": [PIN | {"value": value}]}, "invalid_input", "321 characters"),
        (
            {"customFields": [PIN | {"type": "data", "value": value + "v" * 47}]},
            "invalid_input",
            "367",
        ),
        ({"customFields": [PIN | {"label": value}]}, "invalid_input", "limit is 48"),
        ({"customFields": [PIN | {"type": value}]}, "invalid_input", "type"),
        ({"customFields": [PIN | {"value": '"' * 320}] * 20}, "invalid_input", "8,192"),
    ]:
        error = await davenport.error(
            "passwords_create", **{"label": "x", "password": "x"} | arguments
        )
        assert (error.code, says in error.text, "vvv" in error.text) == (code, True, False), error
    assert (
        await davenport.error("passwords_update", id=sam.add_password("x", "x"))
    ).code == "invalid_input"
    assert (await davenport.error("passwords_delete", id="../x")).code == "not_found"
    assert not writes(server)


@plain_only
async def test_a_preview_cannot_be_used_to_test_a_guess(server, sam):
    entry = sam.add_password("Bank", "right guess")
    async with connect(server.environment(sam)) as davenport:
        previews = [
            (await davenport.plain("passwords_update", id=entry, password=guess))["preview"]
            for guess in ("right guess", "wrong guess")
        ]
    assert previews[0] == previews[1]
    assert "guess" not in str(previews)
    assert not writes(server)


async def test_guesses_for_the_audit_to_check_are_rationed(davenport, sam, monkeypatch):
    monkeypatch.setattr(dictation, "PER_DAY", 3)
    guesses = (davenport.raw("passwords_create", label="PIN", password=f"000{n}") for n in range(8))
    await asyncio.gather(*guesses)
    assert len(sam.ids()) == 3
    error = await davenport.error("passwords_update", id=sam.ids()[0], password="0009")
    assert error.code == "too_large"
    generated = await davenport.call("passwords_update", id=sam.ids()[0], generate=True)
    assert (await davenport.call("undo", change_id=generated["change_id"]))["status"] == "done"
