"""Who may use the deployment. An empty list means nobody."""

import logging
import re
from collections.abc import Iterable
from pathlib import Path

from davenport.errors import ConfigError

log = logging.getLogger(__name__)

# Narrower than a mail address: servers give meaning to `*`, `/`, `\` and `%` in a login.
_LOCAL, _DOMAIN = r"[\w.+'=-]{1,64}", r"@[\w.-]{1,189}"
_ADDRESS = re.compile(f"{_LOCAL}({_DOMAIN})?")
_ENTRY = re.compile(f"{_ADDRESS.pattern}|\\*?{_DOMAIN}")


def normal_address(typed: str) -> str:
    return typed.strip().lower()


class Roster:
    """Entries are addresses, or `@domain` for everyone there. The file is read when it changes."""

    def __init__(self, entries: Iterable[str], file: Path | None) -> None:
        self._fixed = _checked(" ".join(entries), "DAVENPORT_ALLOWED_USERS")
        self._file = file
        self._seen: tuple[int, ...] = ()
        self._in_file: frozenset[str] = frozenset()
        if file:
            try:
                _checked(file.read_text("utf-8-sig"), "DAVENPORT_ALLOWED_USERS_FILE")
            except OSError, UnicodeError:
                raise ConfigError(
                    "DAVENPORT_ALLOWED_USERS_FILE is no readable UTF-8 text."
                ) from None

    def __contains__(self, address: str) -> bool:
        if not _ADDRESS.fullmatch(address):
            return False
        names = {address, "@" + address.partition("@")[2]}
        return not (names.isdisjoint(self._fixed) and names.isdisjoint(self._listed()))

    def __bool__(self) -> bool:
        return bool(self._fixed or self._listed())

    def _listed(self) -> frozenset[str]:
        if self._file:
            try:
                stat = self._file.stat()
                if (seen := (stat.st_ino, stat.st_ctime_ns, stat.st_size)) != self._seen:
                    # A faulty entry admits nobody, and must not shut out the others.
                    self._in_file = _entries(self._file.read_text("utf-8-sig"))
                    self._seen = seen
            except OSError, UnicodeError:
                if self._seen:
                    log.warning("DAVENPORT_ALLOWED_USERS_FILE cannot be read, so it admits nobody")
                self._in_file, self._seen = frozenset(), ()
        return self._in_file


def _entries(text: str) -> frozenset[str]:
    words = re.findall(r"[^\s,;]+", re.sub(r"#.*", "", text).lower())
    return frozenset(word[1:] if word.startswith("*@") else word for word in words)


def _checked(text: str, setting: str) -> frozenset[str]:
    entries = _entries(text)
    if faulty := sorted(entry for entry in entries if not _ENTRY.fullmatch(entry)):
        raise ConfigError(f"{setting} has `{faulty[0]}`, which is neither an address nor @domain.")
    return entries
