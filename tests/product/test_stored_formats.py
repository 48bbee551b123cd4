"""Each folder in tests/data/stored is a home as that release left it. They must all open whole."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from davenport.config import keychain
from davenport.storage import journal, state
from tests.support.client import connect

pytestmark = pytest.mark.anyio

SAMPLES = sorted((Path(__file__).parents[1] / "data" / "stored").iterdir())


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
async def test_config_key_rules_and_journal_still_open(sample, home, monkeypatch):
    shutil.copytree(sample, home, dirs_exist_ok=True)
    (home / "state").mkdir()
    with closing(sqlite3.connect(home / "state" / "state.db")) as database:
        database.executescript((sample / "state.sql").read_text())
    for module in (journal, state):
        monkeypatch.setattr(module, "KEPT_SECONDS", 10**10)

    async with connect({"DAVENPORT_KEY": "a sample key, and no secret"}) as d:
        (rule,) = (await d.call("mail_list_rules"))["rules"]
        (change,) = (await d.call("history"))["changes"]
        assert (rule["subject_words"], rule["draft_reply"]) == (["Grüße"], "Back soon.")
        assert (change["ids"], change["status"]) == ([rule["id"]], "done")
        await d.confirm("undo", change_id=change["change_id"])
        assert (await d.call("mail_list_rules"))["rules"] == []


def test_keyring_entries_keep_their_names():
    name = keychain.entry_name("mail", "sam", "imap.example.org:993", "password")
    assert (keychain.SERVICE, name) == ("davenport", "mail:sam@imap.example.org:993:password")
