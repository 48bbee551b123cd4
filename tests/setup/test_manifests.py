"""server.json and manifest.json repeat facts of the code, and must not drift from it."""

import json
import re
from importlib.metadata import distribution
from pathlib import Path

import pytest

from tests.support.client import connect

ROOT = Path(__file__).parents[2]
SERVER, BUNDLE = (json.loads((ROOT / n).read_bytes()) for n in ("server.json", "manifest.json"))
[PACKAGE] = SERVER["packages"]
LAUNCH = BUNDLE["server"]["mcp_config"]


def test_they_name_this_version_its_extras_and_its_commands():
    ours = distribution("davenport-mcp")
    uvx = {each["name"]: each["value"] for each in PACKAGE["runtimeArguments"]}
    assert uvx["--python"] == (ROOT / ".python-version").read_text().strip()
    extras, version = re.search(r"\[(.*)\]==(.*)", uvx["--with"]).groups()
    assert {version, PACKAGE["version"], SERVER["version"], BUNDLE["version"]} == {ours.version}
    assert set(extras.split(",")) <= set(ours.metadata.get_all("Provides-Extra"))
    assert extras.split(",") == re.findall(r"--extra=(\w+)", " ".join(LAUNCH["args"]))
    assert PACKAGE["identifier"] in ours.entry_points.names
    assert (ROOT / BUNDLE["server"]["entry_point"]).is_file()
    assert len(SERVER["description"]) <= 100


def test_they_offer_the_same_variables_and_hide_the_passwords():
    secret = {each["name"]: each.get("isSecret") for each in PACKAGE["environmentVariables"]}
    fields = {name: BUNDLE["user_config"][name.lower()] for name in LAUNCH["env"]}
    assert {name: field.get("sensitive") for name, field in fields.items()} == secret
    assert all(bool(hidden) == name.endswith("PASSWORD") for name, hidden in secret.items())


@pytest.mark.anyio
async def test_the_bundles_form_left_empty_means_the_accounts_of_setup(radicale, home):
    (home / "config.toml").write_text(
        f'[accounts.home.contacts]\nurl = "{radicale.url}"\nusername = "{radicale.user}"\n'
        f'password = "{radicale.password}"'
    )
    empty = {name: BUNDLE["user_config"][name.lower()]["default"] for name in LAUNCH["env"]}
    async with connect(empty) as d:
        [service] = (await d.call("status"))["services"]
    assert (service["account"], service["reachable"]) == ("home", True)
