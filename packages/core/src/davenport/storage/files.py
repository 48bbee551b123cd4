"""The one folder that attachments are saved to and staged from."""

import asyncio
import base64
import itertools
import mimetypes
import os
import re
import secrets
import stat
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path, PurePath

from davenport.config.home import private_folder
from davenport.errors import Forbidden, NotFound, TooLarge
from davenport.ids import digest
from davenport.storage.disk import on_disk
from davenport.storage.records import Records
from davenport.topics import File
from davenport.untrusted import Exact, clean

FILE_BYTES = 50 << 20
STAGED_SECONDS = 3600

_UNSAFE = re.compile(r'[<>:"|?*\t\r\n]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def safe_name(name: str) -> str:
    """A base name that is harmless on every system, and never a hidden file's."""
    name = _UNSAFE.sub("_", clean(re.split(r"[/\\]", name)[-1])).strip(" .-") or "file"
    path = PurePath(f"_{name}" if _DEVICE.match(name) else name)
    return path.stem.encode()[:160].decode(errors="ignore") + path.suffix[:16]


@dataclass(frozen=True)
class Saved:
    name: str
    path: str = ""
    link: str = ""


@dataclass(frozen=True)
class Staged:
    id: str
    name: str
    bytes: int | None = None
    upload_link: str = ""


class Files(ABC):
    """Staged files are sealed copies that expire. Ids of staged files start with `f`."""

    def __init__(self, staged: Records) -> None:
        self._staged = staged

    @abstractmethod
    async def save(self, file: File) -> Saved:
        """Hand a file to the person. Nothing is overwritten."""

    @abstractmethod
    async def stage_named(self, name: str) -> Staged:
        """Stage a file that the person has, or will provide, under this name."""

    async def stage(self, name: str, content: bytes, *, id: str = "") -> Staged:
        check_size(len(content))
        staged = Staged(id or new_file_id(), safe_name(name), len(content))
        value = {"name": staged.name, "content": base64.b64encode(content).decode()}
        await self._staged.put(staged.id, value, seconds=STAGED_SECONDS)
        return staged

    async def staged(self, id: str) -> File:
        if not (value := await self._staged.get(id)):
            raise NotFound("No staged file has that id. They last an hour; stage it again.")
        kind = mimetypes.guess_type(value["name"])[0] or "application/octet-stream"
        return File(value["name"], kind, base64.b64decode(value["content"]))


def new_file_id() -> str:
    return "f" + digest(secrets.token_hex(), length=11)


def check_size(size: int) -> None:
    if size > FILE_BYTES:
        raise TooLarge(f"A file may have at most {FILE_BYTES >> 20} MB.")


class FolderFiles(Files):
    def __init__(self, staged: Records, folder: Path) -> None:
        super().__init__(staged)
        self._folder = folder

    async def save(self, file: File) -> Saved:
        check_size(len(file.content))
        name = PurePath(safe_name(file.name))
        with on_disk("The files folder"):
            path = await asyncio.to_thread(self._write, name, file.content)
        return Saved(path.name, path=Exact(path))

    async def stage_named(self, name: str) -> Staged:
        path = self._folder / name
        if path.parent != self._folder or path.name == "..":
            raise Forbidden(f"Only a file directly in {self._folder} can be staged.")
        with on_disk("That file"):
            content = await asyncio.to_thread(self._read, path)
        return await self.stage(path.name, content)

    def _write(self, name: PurePath, content: bytes) -> Path:
        folder = private_folder(self._folder)
        copies = (f"{name.stem} ({number}){name.suffix}" for number in itertools.count(2))
        for candidate in itertools.chain([name.name], copies):
            path = folder / candidate
            try:
                # Exclusive creation also refuses a symbolic link, dangling or not.
                file = open(path, "xb", opener=lambda p, flags: os.open(p, flags, 0o600))  # noqa: SIM115
            except FileExistsError:
                continue
            try:
                with file:
                    file.write(content)
            except OSError:
                path.unlink()
                raise
            break
        return path

    def _read(self, path: Path) -> bytes:
        try:
            seen = path.lstat()
        except OSError, ValueError:
            raise NotFound(f"There is no such file in {self._folder}.") from None
        if stat.S_ISREG(seen.st_mode):
            check_size(seen.st_size)
            with path.open("rb") as file:
                if os.path.samestat(seen, os.fstat(file.fileno())):
                    return file.read(FILE_BYTES + 1)
        raise Forbidden("Only a plain file can be staged, never a link or a folder.")
