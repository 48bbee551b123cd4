"""The MCP clients that `davenport install` knows, and the entry that starts Davenport in each."""

import json
import os
import shutil
import sys
import sysconfig
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from platformdirs import user_config_path

from davenport.config.home import Home
from davenport.errors import ConfigError, InvalidInput, NotConfigured
from davenport.setup import jsonc, toml_edits
from davenport.setup.documents import Document

NAME = "davenport"

Entry = dict[str, Any]

_FOLDER_VARIABLES = ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME")
# What the keyring and the approval page need on Linux. Codex passes on only what is listed.
_SESSION_VARIABLES = [
    *("DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"),
    *("BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"),
]


def _folder(variable: str, usual: Path) -> Path:
    return Path(os.environ.get(variable) or usual).expanduser()


def _application(name: str) -> Path:
    return user_config_path(name, appauthor=False, roaming=True)


@dataclass(frozen=True)
class Client:
    title: str
    file: Callable[[], Path]
    table: str = "mcpServers"
    typed: bool = False
    toml: bool = False

    def entry(self, command: str = "") -> Entry:
        program, *arguments = [command] if command else _this_program()
        entry: Entry = {"type": "stdio"} if self.typed else {}
        entry |= {"command": program, "args": [*arguments, "serve"]}
        if self.toml and sys.platform == "linux":
            entry["env_vars"] = _SESSION_VARIABLES
        return entry | {"env": variables} if (variables := _variables()) else entry

    def snippet(self, entry: Entry) -> str:
        whole = {self.table: {NAME: entry}}
        return tomlkit.dumps(whole).rstrip() if self.toml else json.dumps(whole, indent=2)

    def with_entry(self, document: Document, entry: Entry) -> str:
        """The file's new text. An earlier entry keeps what the person added, such as a filter."""
        text = document.text
        if not (self.toml or jsonc.has_value(text)):
            text = f"{text.rstrip()}\n{{}}\n".lstrip()
        try:
            earlier = self._earlier((tomllib.loads if self.toml else jsonc.parse)(text), document)
            edits = {
                (self.table, NAME, *path): new for path, new in _changes(earlier, entry).items()
            }
            if self.toml:
                return toml_edits.edit(text, edits)
        except ValueError as error:
            kind = "TOML" if self.toml else "JSON"
            raise _left_alone(document, f"cannot be edited as {kind}: {error}") from None
        for path, value in edits.items():
            text = jsonc.put(text, path, value)
        return text

    def _earlier(self, value: object, document: Document) -> Mapping[str, Any]:
        for name in (self.table, NAME):
            value = value.get(name, {}) if isinstance(value, Mapping) else None
        if not isinstance(value, Mapping) or not isinstance(value.get("env", {}), Mapping):
            raise _left_alone(document, f"does not hold its servers in a table `{self.table}`")
        if "url" in value:
            raise _left_alone(document, f"has a remote server named `{NAME}`")
        return value


CLIENTS = {
    "claude-code": Client(
        "Claude Code",
        lambda: _folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json",
        typed=True,
    ),
    "claude-desktop": Client(
        "Claude Desktop", lambda: _application("Claude") / "claude_desktop_config.json"
    ),
    "codex": Client(
        "Codex",
        lambda: _folder("CODEX_HOME", Path.home() / ".codex") / "config.toml",
        "mcp_servers",
        toml=True,
    ),
    "cursor": Client("Cursor", lambda: Path.home() / ".cursor" / "mcp.json"),
    "vscode": Client(
        "VS Code", lambda: _application("Code") / "User" / "mcp.json", "servers", typed=True
    ),
}


def named(name: str) -> Client:
    for key, client in CLIENTS.items():
        if key.replace("-", "") == "".join(filter(str.isalpha, name.lower())):
            return client
    raise InvalidInput(f"There is no such client. There are: {', '.join(CLIENTS)}.")


def _changes(earlier: Mapping[str, Any], entry: Entry) -> dict[tuple[str, ...], object]:
    """The values to set, by their path inside the entry."""
    changes: dict[tuple[str, ...], object] = {}
    for key, value in entry.items():
        if key == "env":
            known = earlier.get(key, {})
            changes |= {
                (key, name): text for name, text in value.items() if known.get(name) != text
            }
        elif key == "env_vars":
            listed = list(earlier.get(key, []))
            if missing := [name for name in value if name not in listed]:
                changes[key,] = listed + missing
        elif earlier.get(key) != value:
            changes[key,] = value
    return changes


def _this_program() -> list[str]:
    """By its full path, since a desktop program does not have the shell's PATH."""
    if any(part.startswith("archive-v") for part in Path(sys.prefix).resolve().parts):
        raise NotConfigured(
            "This copy runs from uv's cache, which may be emptied. Install Davenport with `uv tool "
            "install` and run this again, or name a lasting program with --command."
        )
    script = shutil.which(NAME, path=sysconfig.get_path("scripts"))
    return [script] if script else [sys.executable, "-m", "davenport"]


def _variables() -> dict[str, str]:
    """Those by which the server finds the same folders and keyring as this shell. No secret."""
    if os.environ.get("DAVENPORT_HOME", "").strip():
        found = {"DAVENPORT_HOME": str(Home.locate().config)}
    else:
        found = {name: os.environ[name] for name in _FOLDER_VARIABLES if os.environ.get(name)}
    # Some clients start a server with a bare environment. Other buses' addresses do not last.
    if (bus := os.environ.get("DBUS_SESSION_BUS_ADDRESS", "")).startswith("unix:path=/run/user/"):
        found["DBUS_SESSION_BUS_ADDRESS"] = bus.partition(",")[0]
    return found


def _left_alone(document: Document, problem: str) -> ConfigError:
    return ConfigError(
        f"{document.path} {problem}. It was not changed. Mend it, or add the entry that --print "
        "shows by hand."
    )
