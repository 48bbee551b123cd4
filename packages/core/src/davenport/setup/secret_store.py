"""Where setup keeps secrets: the keyring or, with the person's leave, private files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from davenport.config import keychain
from davenport.config.home import Home, write_private
from davenport.errors import NotConfigured
from davenport.ids import digest
from davenport.setup.options import Options
from davenport.setup.terminal import Terminal, explain, say

_NO_KEYRING = (
    "No keyring can be reached here, and a password is never written into config.toml. It can be "
    "read from a file instead: by `password_file` in config.toml, or by a _FILE variable such as "
    "IMAP_PASSWORD_FILE."
)
_WAYS_OUT = (
    "Nothing was saved. Put the password in a file of your own and name it with --password-file, "
    "or let setup write private files with --secret-files."
)


def secret_file(home: Home, entry: str) -> Path:
    return home.secrets / digest(entry, length=16)


@dataclass(frozen=True)
class SecretStore:
    home: Home
    terminal: Terminal
    has_keyring: bool
    may_write_files: bool
    own_files: Mapping[str, Path] = field(repr=False)
    """The person's files, by the secret that each holds."""

    @classmethod
    def open(
        cls, home: Home, terminal: Terminal, options: Options, given: Mapping[str, str]
    ) -> Self:
        """Settle the place before any secret is typed in vain."""
        paths = {name: path.expanduser().absolute() for name, path in options.files.items()}
        own = {
            given[name].strip(): path
            for name, path in paths.items()
            if path.is_file() and not (options.secret_files or path.is_relative_to("/dev"))
        }
        has_keyring = not options.secret_files and keychain.works()
        may_write = options.secret_files
        if not (has_keyring or may_write):
            say()
            explain(_NO_KEYRING)
            if not own and not (may_write := _leave_to_write(home, terminal)):
                raise NotConfigured(_WAYS_OUT)
        return cls(home, terminal, has_keyring, may_write, own)

    def keep(self, entry: str, secret: str) -> str | None:
        """Store it, and return its file as config.toml names it, unless it is in the keyring."""
        file = secret_file(self.home, entry)
        if self.has_keyring:
            if not keychain.write(entry, secret):
                raise NotConfigured("The keyring did not take a secret. Unlock it, and try again.")
            file.unlink(missing_ok=True)
            return None
        if own := self.own_files.get(secret.strip()):
            return str(own)
        if not (self.may_write_files or file.exists() or _leave_to_write(self.home, self.terminal)):
            raise NotConfigured(_WAYS_OUT)
        write_private(file, secret.encode())
        return file.relative_to(self.home.config).as_posix()


def _leave_to_write(home: Home, terminal: Terminal) -> bool:
    question = f"Keep secrets unencrypted in {home.secrets}, which only you can read?"
    return terminal.choose(question, default=False)
