"""Secrets are planted everywhere, every tool is called, and only an approved reveal has them."""

import gc
import json
import sys
from hashlib import sha1
from types import FunctionType, ModuleType

import pytest

from davenport_demo.vault import Reply
from davenport_passwords import provider
from davenport_passwords.vault import Vault
from tests.passwords.staging import PASSPHRASE, plain_only
from tests.support.client import connect

pytestmark = pytest.mark.anyio

CANARY = "CANARY"
CUSTOM = [{"label": f"{CANARY}-label", "type": "text", "value": f"{CANARY}-value"}]


def plant(sam):
    folder = sam.add_folder("Metadata folder")
    entry = sam.add_password(
        "Metadata label",
        f"{CANARY}-earlier",
        url=f"https://sam:{CANARY}-url@bank.example/",
        notes=f"{CANARY}-notes",
        customFields=json.dumps(CUSTOM),
        folder=folder,
        tags=[sam.add_tag("Metadata tag")],
    )
    sam.edit(entry, password=f"{CANARY}-password")
    return entry, folder


def every_call(entry, folder):
    new = {"password": f"{CANARY}-new", "notes": f"{CANARY}-new", "customFields": CUSTOM}
    calls = [
        ("status", {}),
        ("search", {"query": "metadata", "passwords": True}),
        ("passwords_list", {}),
        ("passwords_search", {"query": "metadata"}),
        ("passwords_search", {"query": CANARY}),
        ("passwords_audit", {"old_after_days": 1}),
        ("passwords_list_tags", {}),
        ("passwords_list_folders", {}),
        ("passwords_get_folder", {"id": folder}),
        ("passwords_create", {"label": "Metadata new", **new}),
        ("passwords_create", {"label": "x", **new, "notes": CANARY * 1000}),
        ("passwords_create", {"label": "x", **new, "customFields": [CANARY]}),
        ("passwords_update", {"id": entry, "url": "https://bank.example", **new}),
        ("passwords_update", {"id": entry, "append_note": CANARY}),
        ("passwords_delete", {"id": entry}),
        ("passwords_list", {"trashed": True}),
        ("passwords_restore", {"id": entry}),
        ("passwords_create_folder", {"label": "Metadata new"}),
        ("passwords_update_folder", {"id": folder, "label": "Metadata renamed"}),
        ("passwords_delete_folder", {"id": folder}),
        ("passwords_restore_folder", {"id": folder}),
        ("history", {}),
    ]
    # Only on Linux can the person's own clipboard be kept out of reach.
    return calls + [("passwords_copy", {"id": entry})] * (sys.platform == "linux")


async def approved(davenport, said, tool, **arguments):
    """Call, and again with the token if one is issued. All that is said is kept."""
    result = await davenport.raw(tool, **arguments)
    said.append(result.model_dump_json())
    if token := (result.structured_content or {}).get("confirm_token"):
        return await approved(davenport, said, tool, **arguments, confirm_token=token)
    return result.structured_content or {}


def failing(status, routes):
    def intercept(request, serve):
        if not request.route.endswith(routes):
            return serve(request)
        return Reply(
            status, {"status": "error", "id": CANARY, "message": CANARY}, {"X-Why": CANARY}
        )

    return intercept


async def test_no_secret_reaches_a_result_a_preview_the_log_or_a_file(server, sam, home):
    entry, folder = plant(sam)
    calls, said = every_call(entry, folder), []
    untried = {tool.name for tool in provider.tools} - {tool for tool, _ in calls}
    assert untried <= {"passwords_get", "passwords_copy"}
    env = server.environment(sam) | {"DEBUG": "1", "DAVENPORT_CONFIRM": "token"}

    async with connect(env, stdio=True) as davenport:
        for tool, arguments in calls:
            done = await approved(davenport, said, tool, **arguments)
            if tool == "passwords_update":
                assert (await approved(davenport, said, "undo", change_id=done["change_id"]))["id"]
        asked = await davenport.call("passwords_get", id=entry)
        revealed = await davenport.call(
            "passwords_get", id=entry, confirm_token=asked["confirm_token"]
        )
        for status, routes in [(400, ""), (500, ("create", "update", "delete", "restore"))]:
            server.intercept = failing(status, routes)
            said.append((await davenport.raw("passwords_get", id=entry)).model_dump_json())
            for tool, arguments in calls:
                await approved(davenport, said, tool, **arguments)
        log = davenport.log

    assert revealed["entry"]["password"] == f"{CANARY}-password"
    assert "passwords_update ok" in log and "outcome_unknown" in log and "internal_error" not in log
    files = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    digest = sha1(f"{CANARY}-password".encode()).hexdigest()
    for secret in (CANARY, digest, sam.app_password, PASSPHRASE, sam.store.solution or CANARY):
        assert not [text for text in (*said, str(asked), log) if secret in text]
        assert secret.encode() not in files
    assert "Metadata" not in log and b"Metadata" not in files


@plain_only
async def test_the_journal_is_given_only_ids_revisions_and_field_names(davenport, sam, monkeypatch):
    from davenport.storage.key import Key

    sealed, seal = [], Key.seal
    monkeypatch.setattr(
        Key, "seal", lambda key, value, *rest: sealed.append(value) or seal(key, value, *rest)
    )
    entry, folder = plant(sam)
    for tool, arguments in every_call(entry, folder):
        if tool != "passwords_copy":
            await davenport.raw(tool, **arguments)

    assert entry in str(sealed)
    assert CANARY not in str(sealed) and "Metadata" not in str(sealed)


def text_reachable_from(start):
    seen, waiting = {id(start)}, [start]
    while waiting:
        for thing in gc.get_referents(waiting.pop()):
            if id(thing) not in seen and not isinstance(thing, type | ModuleType | FunctionType):
                seen.add(id(thing))
                waiting.append(thing)
                if isinstance(thing, str | bytes | bytearray):
                    yield str(thing)


async def test_between_calls_the_index_holds_only_metadata(davenport, sam):
    entry, _ = plant(sam)
    await davenport.call("passwords_list")
    sam.edit(entry, username="changed")
    await davenport.call("passwords_list")

    (vault,) = [v for v in gc.get_objects() if isinstance(v, Vault) and entry in v._live._known]
    session = vault._live._session
    held = [
        value for value in vars(vault._live).values() if value not in (session, vault._live.check)
    ]
    text = " ".join(text_reachable_from(held))
    assert "Metadata label" in text
    assert CANARY not in text and sam.read(entry)["hash"] not in text
