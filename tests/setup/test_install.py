import codecs
import json
import stat
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from davenport.setup import jsonc
from tests.support.client import command

FILES = {
    "claude-code": (".claude.json", "mcpServers"),
    "claude-desktop": (".config/Claude/claude_desktop_config.json", "mcpServers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "vscode": (".config/Code/User/mcp.json", "servers"),
}
COMMENTED = """\
// My servers. { "servers": 1 }
{
\t"servers": {
\t\t/* "davenport": {}, */
\t\t"other": { "url": "https://a.test//x,}", "é": [1.10, 2,], } // keep me
\t},
\t"inputs": [],
}
"""


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def read(file):
    return (tomllib.loads if file.suffix == ".toml" else jsonc.parse)(file.read_text("utf-8-sig"))


def is_within(before, after):
    """Whether only insertions lead from the one to the other."""
    remaining = iter(after)
    return all(byte in remaining for byte in before)


@pytest.mark.skipif(sys.platform != "linux", reason="The paths are Linux's.")
@pytest.mark.parametrize("client", FILES)
def test_each_client_gets_the_printed_entry_and_no_secret(run, user, home, monkeypatch, client):
    monkeypatch.setenv("IMAP_PASSWORD", "hunter2")
    monkeypatch.setenv("DAVENPORT_KEY", "hunter2" * 4)
    name, table = FILES[client]
    printed = run("install", client, "--print").partition("\n")[2]
    assert list(user.iterdir()) == []
    run("install", client)
    assert read(user / name) == (tomllib.loads if client == "codex" else json.loads)(printed)
    entry = read(user / name)[table]["davenport"]
    assert (entry["command"], entry["args"]) == (command(), ["serve"])
    assert entry["env"] == {"DAVENPORT_HOME": str(home)}
    assert "hunter2" not in printed
    assert "already" in run("install", client)
    assert len(list((user / name).parent.iterdir())) == 1


@pytest.mark.anyio
async def test_the_entry_starts_a_server(run, user):
    run("install", "Cursor")
    entry = read(user / ".cursor/mcp.json")["mcpServers"]["davenport"]
    async with Client(StdioServerParameters(**entry)) as client:
        assert "briefing" in {tool.name for tool in (await client.list_tools()).tools}


@pytest.mark.parametrize(("mark", "newline"), [(b"", "\n"), (codecs.BOM_UTF8, "\r\n")])
@pytest.mark.parametrize(
    ("client", "name", "text"),
    [
        ("vscode", "mcp.json", COMMENTED),
        ("vscode", "mcp.json", "// Nothing yet.\n"),
        ("vscode", "mcp.json", '{"a":1,\n"servers":{/* none */}}'),
        ("codex", "c.toml", '# Mine\nmodel = "m"\n\n[mcp_servers.other]\ncommand = "x" # keep\n'),
        ("codex", "c.toml", '[mcp_servers.a]\ncommand = "x"\n[tui]\nb = 1\n[mcp_servers.c]\nd = 1'),
        ("codex", "c.toml", 'mcp_servers = { other = { command = "x" } }\n'),
        ("codex", "c.toml", 'mcp_servers.other.command = "x"\nmodel = "m"\n'),
    ],
)
def test_the_rest_of_the_file_stays_byte_for_byte_with_a_backup(
    run, user, client, name, text, mark, newline
):
    file, before = user / name, mark + text.replace("\n", newline).encode()
    file.write_bytes(before)
    expected = read(file) if "{" in text or client == "codex" else {}
    run("install", client, "--file", file)
    after, table = read(file), FILES[client][1]
    assert after[table].pop("davenport")["args"] == ["serve"]
    assert after == {table: {}} | expected
    assert is_within(before, file.read_bytes())
    assert b"\n" not in file.read_bytes().replace(newline.encode(), b"")
    assert (user / f"{name}.backup").read_bytes() == before


def test_an_earlier_entry_keeps_its_guards_and_every_backup_stays(run, user):
    real, link = user / "dotfiles.json", user / "mcp.json"
    entry = {"command": "old", "env": {"DAVENPORT_READ_ONLY": "true"}, "disabled": False}
    real.write_text(json.dumps({"mcpServers": {"davenport": entry}}))
    real.chmod(0o640)
    link.symlink_to(real)
    run("install", "cursor", "--file", link)
    run("install", "cursor", "--file", link, "--command", "C:\\Program Files\\d.exe")
    after = read(real)["mcpServers"]["davenport"]
    assert (after["command"], after["disabled"]) == ("C:\\Program Files\\d.exe", False)
    assert after["env"]["DAVENPORT_READ_ONLY"] == "true"
    assert link.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640
    assert read(user / "mcp.json.backup")["mcpServers"]["davenport"] == entry
    assert (user / "mcp.json.backup-2").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"a": 1\n"b": 2}', "line 3"),
        (b"{,}", "cannot be edited as JSON"),
        (b"[]", "does not hold its servers"),
        (b'{"mcpServers": null}', "does not hold its servers"),
        (b'{"mcpServers": {"davenport": {"url": "https://a.test"}}}', "remote server"),
        ("{}".encode("utf-16"), "encoding UTF-8"),
    ],
)
def test_a_file_that_is_not_understood_is_left_alone(run, user, content, cause):
    (file := user / "mcp.json").write_bytes(content)
    assert cause in run("install", "cursor", "--file", file, code=1)
    assert (file.read_bytes(), list(user.iterdir())) == (content, [file])


_TEXT = st.text('ab/*",}\\\n', max_size=5)
_VALUES = st.recursive(
    st.none() | st.integers() | _TEXT,
    lambda v: st.lists(v) | st.dictionaries(_TEXT, v),
    max_leaves=6,
)


@given(st.dictionaries(_TEXT, _VALUES, max_size=4), _TEXT, _VALUES, st.sampled_from([None, 2]))
def test_putting_a_value_changes_that_value_alone(document, name, value, indent):
    text = jsonc.put(json.dumps(document, indent=indent), [name], value)
    assert json.loads(text) == document | {name: value}
