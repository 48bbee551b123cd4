import json

import anyio
import pytest

from davenport_demo.vault import Reply
from tests.passwords.recording import DATA
from tests.passwords.staging import PASSPHRASE, asked, encrypted_only, lose, plain_only, writes
from tests.support.client import connect

pytestmark = pytest.mark.anyio

VECTORS = json.loads((DATA / "cse-vectors.json").read_text("utf-8"))


async def test_a_vault_made_by_the_apps_own_client_is_read_and_hashed_alike(server):
    sam, challenge = server.add_user("sam"), VECTORS["challenges"][0]
    sam.passphrase = challenge["passphrase"]
    sam.store.salts, sam.store.solution = challenge["salts"], challenge["solution"]
    sam.store.keychains["CSEv1r1"] = VECTORS["keychains"][0]["encrypted"]
    vectors = [vector for vector in VECTORS["objects"] if vector["type"] == "password"]
    for vector in vectors:
        sam.add_password(**vector["encrypted"], hash=vector["sha1_of_password"])

    async with connect(server.environment(sam)) as davenport:
        listed = (await davenport.call("passwords_list"))["passwords"]
        for vector in vectors:
            await davenport.call(
                "passwords_create", label="x", password=vector["plain"]["password"]
            )

    assert {entry["label"] for entry in listed} == {vector["plain"]["label"] for vector in vectors}
    assert [r.body["hash"] for r in writes(server)] == [v["sha1_of_password"] for v in vectors]


@encrypted_only
async def test_no_plain_text_is_sent_and_old_entries_are_encrypted_when_changed(
    davenport, server, sam
):
    old = sam.add_password("PLAIN old", "PLAIN secret", notes="PLAIN note", cseType="none")
    sam.store.settings["user.password.security.hash"] = 20
    custom = [{"label": "PLAIN pin", "type": "secret", "value": "PLAIN 1234"}]

    await davenport.call("passwords_create_folder", label="PLAIN folder")
    await davenport.call("passwords_update_folder", id="PLAIN folder", label="PLAIN renamed")
    await davenport.call(
        "passwords_create",
        **dict.fromkeys(("label", "password", "username", "url", "notes"), "PLAIN"),
        tags=["PLAIN tag"],
        customFields=custom,
    )
    changed = await davenport.call("passwords_update", id=old, favorite=True)
    await davenport.call("undo", change_id=changed["change_id"])

    assert not [request for request in server.requests if b"PLAIN" in request.content]
    assert {len(r.body["hash"]) for r in writes(server) if "password" in r.body} == {20}
    assert (sam.read(old)["cseType"], sam.read(old)["notes"]) == ("CSEv1r1", "PLAIN note")


@plain_only
async def test_encryption_and_keys_added_while_running_are_used(server, sam):
    env = server.environment(sam) | {"NEXTCLOUD_MASTER_PASSWORD": PASSPHRASE}
    async with connect(env) as davenport:
        await davenport.call("passwords_create", label="Before", password="x")
        for _ in range(2):
            sam.encrypt(PASSPHRASE)
            theirs = sam.add_password("Theirs", "x")
            assert theirs in str(await davenport.call("passwords_search", query="theirs"))
            ours = (await davenport.call("passwords_create", label="Ours", password="x"))["id"]
            assert sam.read(ours)["cseKey"] == sam.read(theirs)["cseKey"] != ""


@encrypted_only
async def test_a_vault_without_its_keychain_is_not_written_to(davenport, server, sam):
    sam.store.keychains.clear()
    assert (await davenport.error("passwords_create", label="x", password="x")).code == "forbidden"
    assert not writes(server)


@encrypted_only
async def test_a_shared_entry_stays_unencrypted_and_the_question_says_so(
    davenport, server, sam, dialog
):
    alex = server.add_user("alex")
    copy = alex.share(alex.add_password("Wi-Fi", "old"), sam, editable=True)

    await davenport.call("passwords_update", id=copy, password="new")

    assert "not end-to-end encrypted" in dialog.questions[0]
    assert (sam.read(copy)["password"], sam.read(copy)["cseType"]) == ("new", "none")


@encrypted_only
async def test_an_entry_that_cannot_be_decrypted_is_a_gap_and_is_not_overwritten(
    davenport, server, sam
):
    sam.add_password("Good", "x")
    bad = sam.add_password("Bad", "x")
    sam.store.items[bad].revisions[-1]["notes"] = "not ciphertext"

    for _ in range(2):
        listed = await davenport.call("passwords_list")
        assert (listed["total"], listed["complete"]) == (1, False)
    assert not asked(server, "password/show")
    assert (await davenport.error("passwords_update", id=bad, label="x")).code == "forbidden"


@encrypted_only
async def test_an_expired_session_is_unlocked_again(davenport, server, sam):
    await davenport.call("passwords_list")
    server.wait(601)
    await davenport.call("passwords_create", label="Later", password="x")
    assert (len(asked(server, "session/open")), len(sam.ids())) == (2, 1)


@encrypted_only
async def test_a_wrong_passphrase_is_tried_once_across_calls_and_restarts(server, sam):
    wrong = server.environment(sam) | {"NEXTCLOUD_MASTER_PASSWORD": "not the passphrase"}
    errors = []

    async def fail(davenport):
        errors.append(await davenport.error("passwords_list"))

    async with connect(wrong) as one, connect(wrong) as other, anyio.create_task_group() as calls:
        for davenport in (one, other) * 3:
            calls.start_soon(fail, davenport)
    async with connect(wrong, stdio=True) as restarted:
        await fail(restarted)

    assert {error.code for error in errors} == {"auth_failed"}
    assert (len(asked(server, "session/open")), sam.store.wrong_solutions) == (1, 1)
    async with connect(server.environment(sam)) as corrected:
        assert (await corrected.call("passwords_list"))["total"] == 0


@encrypted_only
async def test_an_unlocking_whose_answer_was_lost_is_not_repeated_at_once(davenport, server):
    lose(server, "session/open", after_serving=False)
    for _ in range(2):
        assert (await davenport.error("passwords_list")).code == "unreachable"
    assert len(asked(server, "session/open")) == 1


@encrypted_only
@pytest.mark.parametrize("passphrase, code", [("", "not_configured"), ("short", "auth_failed")])
async def test_a_missing_or_impossible_passphrase_costs_no_attempt(server, sam, passphrase, code):
    env = server.environment(sam) | {"NEXTCLOUD_MASTER_PASSWORD": passphrase}
    async with connect(env) as davenport:
        error = await davenport.error("passwords_list")
    assert (error.code, asked(server, "session/open")) == (code, [])
    assert "NEXTCLOUD_MASTER_PASSWORD" in error.text


@encrypted_only
async def test_a_demand_for_a_second_factor_costs_no_attempt(davenport, server):
    def with_token(request, serve):
        reply = serve(request)
        if request.route == "session/request":
            return Reply(200, reply.body | {"token": [{"id": "totp"}]}, reply.headers)
        return reply

    server.intercept = with_token
    assert "second factor" in (await davenport.error("passwords_list")).text
    assert not asked(server, "session/open")


async def test_spaces_around_a_passphrase_are_kept(server):
    sam = server.add_user("sam", "  spaces are kept  ")
    sam.add_password("Bank", "x")
    async with connect(server.environment(sam)) as davenport:
        assert (await davenport.call("passwords_list"))["total"] == 1
