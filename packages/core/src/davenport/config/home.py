"""Where Davenport keeps its files."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self


def private_folder(path: Path) -> Path:
    """Create the folder, and any missing parent, for its owner alone."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def write_private(path: Path, content: bytes) -> None:
    """Replace the file in one step with one that only its owner can read."""
    draft = private_folder(path.parent) / f".{path.name}.{os.urandom(4).hex()}"
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@dataclass(frozen=True)
class Home:
    config: Path
    cache: Path
    state: Path

    @classmethod
    def locate(cls) -> Self:
        if chosen := os.environ.get("DAVENPORT_HOME", "").strip():
            root = Path(chosen).expanduser().absolute()
            return cls(root, root / "cache", root / "state")
        from platformdirs import PlatformDirs

        folders = PlatformDirs("davenport", appauthor=False)
        return cls(folders.user_config_path, folders.user_cache_path, folders.user_state_path)

    @property
    def config_file(self) -> Path:
        return self.config / "config.toml"

    @property
    def secrets(self) -> Path:
        """For the secret files that `setup` writes where there is no keyring."""
        return self.config / "secrets"

    @property
    def mirrors(self) -> Path:
        return self.cache / "mirror"

    @property
    def state_file(self) -> Path:
        return self.state / "state.db"

    @property
    def refusals(self) -> Path:
        return self.state / "refused"

    @property
    def locks(self) -> Path:
        return self.state / "locks"
