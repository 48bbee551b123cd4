"""What the command line has answered in advance."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from davenport.config.loading import read_secret
from davenport.errors import InvalidInput
from davenport.setup.presets import Values

SignIn = Literal["browser", "password"]


@dataclass(frozen=True)
class Options:
    address: str = ""
    name: str = ""
    preset: str = ""
    server: str = ""
    typed: dict[str, str] = field(default_factory=dict)
    """Server addresses, by provider."""
    skip: Sequence[str] = ()
    vault: bool | None = None
    assignments: Sequence[str] = ()
    user: str = ""
    sign_in: SignIn | None = None
    client_id: str = ""
    tenant: str = ""
    authorize_url: str = ""
    token_url: str = ""
    files: dict[str, Path] = field(default_factory=dict)
    """Of secrets, by the name of the setting."""
    secret_files: bool = False
    ca_file: Path | None = None
    nameserver: str = ""
    yes: bool = False

    def assigned(self) -> dict[str, Values]:
        """The `--set provider.name=value` options, by provider."""
        found: dict[str, Values] = {}
        for assignment in self.assignments:
            key, equals, value = assignment.partition("=")
            provider, _, name = key.strip().lower().partition(".")
            if not (equals and name):
                raise InvalidInput("--set takes SERVICE.NAME=VALUE, like mail.folders=INBOX.")
            found.setdefault(provider, {})[name] = value
        return found

    def read_secrets(self) -> dict[str, str]:
        """A file named `-` is one line of standard input."""
        secrets = {}
        for name, path in self.files.items():
            if str(path) != "-":
                secrets[name] = read_secret(path.expanduser(), str(path))
            elif line := sys.stdin.readline().removeprefix("\ufeff").rstrip("\r\n"):
                secrets[name] = line
            else:
                raise InvalidInput(f"Standard input holds no {name.replace('_', ' ')}.")
        return secrets
