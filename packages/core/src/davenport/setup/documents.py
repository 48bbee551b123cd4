"""A person's own settings file, edited so that everything else in it stays as it was."""

import codecs
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Self

from davenport.config.home import write_private
from davenport.config.loading import read_text
from davenport.errors import ConfigError


@dataclass(frozen=True)
class Document:
    path: Path
    text: str
    """With `\\n` for a line's end, and no byte-order mark."""
    stored: bytes | None
    """None for a file that does not exist yet."""

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.exists():
            return cls(path, "", None)
        return cls(path, read_text(path, str(path)), path.read_bytes())

    def back_up(self) -> Path | None:
        """An earlier backup is never replaced. It may hold other servers' secrets."""
        if self.stored is None:
            return None
        names = (f"{self.path.name}.backup{f'-{n}' if n > 1 else ''}" for n in count(1))
        backup = next(path for path in map(self.path.with_name, names) if not path.exists())
        _write(backup, self.stored)
        return backup

    def replace(self, text: str) -> None:
        stored = self.stored or b""
        mark = codecs.BOM_UTF8 if stored.startswith(codecs.BOM_UTF8) else b""
        content = (text.replace("\n", "\r\n") if b"\r\n" in stored else text).encode()
        _write(self.path.resolve(), mark + content)  # A link into someone's dotfiles stays one.


def _write(path: Path, content: bytes) -> None:
    try:
        mode = path.stat().st_mode if path.exists() else None
        write_private(path, content)
        if mode is not None:
            path.chmod(mode)
    except OSError as error:
        raise ConfigError(f"{path} cannot be written: {error.strerror}.") from None
