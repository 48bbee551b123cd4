import sqlite3
from contextlib import closing

import pytest

from tests.servers.base import PASSWORD


@pytest.fixture
def two(new_person, run, call, home, secrets):
    """The accounts home and work, each with a journalled write, and a saved attachment."""
    (home / "config.toml").write_text('# Mine.\ntimezone = "UTC"\n')
    people = {"home": new_person(), "work": new_person()}
    for person in people.values():
        run("setup", *person.script, "--carddav", person.dav.url)
    for name in people:
        call("contacts_create", formatted_name=f"Ida at {name}", account=name)
    (home / "state" / "files").mkdir()
    (home / "state" / "files" / "state.db").write_text("an attachment")
    return people


def stores(home):
    return {file.name.partition("-")[0] for file in (home / "cache" / "mirror").glob("*.db*")}


def journalled(home):
    with closing(sqlite3.connect(home / "state" / "state.db")) as db:
        return db.execute("SELECT count(*) FROM steps").fetchone()[0]


def test_one_account_goes_and_the_other_keeps_everything(two, run, call, home, saved, secrets):
    assert "Name one of the accounts (home, work)" in run("forget", "--yes", code=1)
    assert "--yes" in run("forget", "work", code=1)
    assert (len(stores(home)), journalled(home)) == (2, 2)

    run("forget", two["work"].address.upper(), "--yes")

    assert list(saved()["accounts"]) == ["home"]
    assert (len(stores(home)), journalled(home)) == (1, 1)
    assert [name for (_, name), secret in secrets.items() if secret == PASSWORD] == [
        f"contacts:{two['home'].address}@127.0.0.1:{two['home'].dav.port}:password"
    ]
    assert call("history")["count"] == call("contacts_list")["count"] == 1
    assert len(two["work"].dav.client.cards()) == 1


@pytest.mark.parametrize("loss", ["keyring entry", "key.json"])
def test_everything_goes_though_the_key_is_lost_but_saved_files_stay(
    two, run, call, home, secrets, loss
):
    key = next(entry for entry in secrets if entry[1].startswith("key:"))
    del secrets[key]
    if loss == "key.json":
        (home / "key.json").write_text("")
    assert "davenport forget --all" in run("call", "contacts_list", code=1)

    run("forget", "--all", "--yes")

    left = {str(f.relative_to(home)) for f in home.rglob("*") if f.is_file() and f.stat().st_size}
    assert (left, secrets) == ({"config.toml", "state/files/state.db"}, {})
    assert (home / "config.toml").read_text().startswith('# Mine.\ntimezone = "UTC"\n')
    run("setup", *two["home"].script, "--carddav", two["home"].dav.url)
    assert call("contacts_list")["count"] == 1


def test_an_account_whose_secret_file_is_gone_can_be_forgotten(sam, run, home, saved):
    run("setup", *sam.script, "--carddav", sam.dav.url)
    sam.password_file.rename(moved := sam.password_file.with_name("moved"))
    assert f"stays: {sam.password_file}" in run("forget", "--yes")
    assert (stores(home), "accounts" in saved(), moved.exists()) == (set(), False, True)


def test_an_account_of_the_environment_loses_its_mirror(sam, run, call, home, monkeypatch):
    for name, value in sam.dav.env.items():
        monkeypatch.setenv(name, value)
    call("contacts_list")
    assert stores(home)
    assert "still set" in run("forget", "default", "--yes")
    assert stores(home) == set()


def test_a_config_that_cannot_be_read_is_left_and_said_so(run, home):
    (home / "config.toml").write_text("timezone = UTC")
    (home / "key.json").write_text("{}")
    assert "is unchanged" in run("forget", "--all", "--yes")
    assert [file.name for file in home.iterdir()] == ["config.toml"]


def test_the_key_of_a_hosted_deployment_is_not_discarded(run, home):
    (home / "state").mkdir()
    for name in ("key", "state/hosted.db"):
        (home / name).write_text("in use")
    assert "hosted" in run("forget", "--all", "--yes", code=1)
    assert (home / "key").exists()
