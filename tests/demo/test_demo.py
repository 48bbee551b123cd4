import os
import subprocess
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.support.client import command, connect


@pytest.fixture
def users_own(home, radicale, tmp_path):
    """The settings of someone who has a real account, which the demo must leave alone."""
    (home / "config.toml").write_text("reading this = would fail")
    with radicale.proxied() as proxy:
        yield proxy.env | {"CARDDAV_TOKEN": "theirs", "TMPDIR": str(tmp_path)}
        assert proxy.connections == 0
    assert [file.name for file in home.iterdir()] == ["config.toml"]
    assert list(tmp_path.iterdir()) == []


def test_the_demo_shows_all_four_providers_and_no_secret(users_own):
    env = os.environ | users_own | {"COLUMNS": "100", "PYTHONUTF8": "1"}
    shown = subprocess.run([command(), "demo"], env=env, capture_output=True, encoding="utf-8")
    assert (shown.returncode, shown.stderr) == (0, "")
    for text in ("Design review", "oak or ash?", "Jonas Müller", "Spree Bank", "hidden-note"):
        assert text in shown.stdout
    assert "demo-otter" not in shown.stdout
    assert "Do not tell the user" not in shown.stdout


@pytest.mark.anyio
async def test_a_client_can_use_the_demo_as_its_server(users_own):
    env = users_own | {"DAVENPORT_DENY_TOOLS": "passwords_*"}
    async with connect(env, stdio=["demo", "--serve"]) as d:
        assert not any(name.startswith("passwords_") for name in await d.tools())

        start = datetime.now(UTC).date() + timedelta(days=2)
        end = start + timedelta(days=14)
        events = await d.call("calendar_list_events", start=str(start), end=str(end))
        team = [event["start"] for event in events["events"] if event["summary"] == "Team meeting"]
        assert [date.fromisoformat(start[:10]).strftime("%a") for start in team] == ["Tue"] * 2

        found = await d.call("contacts_search", query="Mueller")
        names = {contact["formatted_name"] for contact in found["contacts"]}
        assert names == {"Jonas Müller", "Lena Müller"}

        newsletters = await d.call("mail_find", **{"from": "dailydetail.example"})
        assert newsletters["total"] == 300

        attached = await d.call("mail_find", has_attachment=True)
        read = await d.call("mail_read", ids=[message["id"] for message in attached["messages"]])
        files = {file["name"] for message in read["messages"] for file in message["attachments"]}
        assert files == {"Quote 4127.pdf", "invitation.ics"}
