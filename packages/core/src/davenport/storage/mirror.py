"""An encrypted SQLite cache that several processes share. Losing it loses nothing."""

import asyncio
import os
import secrets
import sqlite3
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import cast

import sqlcipher3
from filelock import FileLock

from davenport.config.home import private_folder
from davenport.errors import MirrorLost, MirrorUnusable
from davenport.ids import digest
from davenport.storage.disk import ADVICE
from davenport.storage.key import Key

Database = sqlite3.Connection  # sqlcipher3 has the same interface, but no types.

_DAMAGED = ("not a database", "corrupt")
_OUT_OF_ROOM = ("disk is full", "disk I/O error", "unable to open", "readonly", "is locked")


class _Lane:
    """One connection, and the turn to use it."""

    def __init__(self) -> None:
        self.database: Database | None = None
        self.turn = asyncio.Lock()
        # A cancelled caller gives up its turn while its thread may still be running.
        self.in_use = threading.Lock()


class Mirror:
    """Runs functions of a connection in a thread, each in one transaction.

    A read never waits for a write, so a check is not held up by the background fill.
    """

    def __init__(
        self,
        folder: Path | None,
        name: str,
        schema: str,
        key: Callable[[], Awaitable[Key]],
        cache_kilobytes: int,
    ) -> None:
        self.lost = False
        self._name = name
        self._path = folder and folder / f"{name}-{digest(schema, length=8)}.db"
        self._schema = schema
        self._key = key
        self._cache_kilobytes = cache_kilobytes
        self._writing = _Lane()
        self._reading = _Lane() if folder else self._writing
        self._inode: int | None = None
        self._generation = ""

    async def read[T](self, query: Callable[[Database], T]) -> T:
        return await self._run(self._reading, "BEGIN", query)

    async def write[T](self, update: Callable[[Database], T]) -> T:
        return await self._run(self._writing, "BEGIN IMMEDIATE", update)

    async def generation(self) -> str:
        """Six characters that change whenever the mirror is rebuilt."""
        return self._generation or await self.read(lambda _: self._generation)

    async def close(self) -> None:
        self.lost = True
        await asyncio.to_thread(self._close)

    async def _run[T](self, lane: _Lane, begin: str, work: Callable[[Database], T]) -> T:
        key = await self._key() if self._path else None
        async with lane.turn:
            return await asyncio.to_thread(self._transact, lane, key, begin, work)

    def _transact[T](
        self, lane: _Lane, key: Key | None, begin: str, work: Callable[[Database], T]
    ) -> T:
        with lane.in_use:
            self.lost = self.lost or self._was_replaced()
            if self.lost:
                raise MirrorLost
            try:
                database = lane.database = lane.database or self._open(key)
                with database:
                    database.execute(begin)
                    return work(database)
            except sqlcipher3.DatabaseError as error:
                if any(sign in str(error) for sign in _OUT_OF_ROOM):
                    raise self._unusable(str(error)) from None
                if type(error) is not sqlcipher3.DatabaseError and not self._is_damage(error):
                    raise
                self._discard(lane)
                raise MirrorLost from None

    def _unusable(self, reason: str | None) -> Exception:
        """A file that is deleted in mid-use fails in the same ways as a full disk."""
        if self._was_replaced():
            self.lost = True
            return MirrorLost()
        return MirrorUnusable(f"The local mirror cannot be used ({reason}). {ADVICE}")

    def _is_damage(self, error: Exception) -> bool:
        # SQLCipher reports a page that fails its checksum as a bare "SQL logic error".
        return str(error) == "SQL logic error" or any(sign in str(error) for sign in _DAMAGED)

    def _was_replaced(self) -> bool:
        if self._path is None or self._inode is None:
            return False
        try:
            return self._path.stat().st_ino != self._inode
        except OSError:
            return True

    def _open(self, key: Key | None) -> Database:
        if self._path is None or key is None:
            return self._connect(":memory:", [])
        try:
            return self._open_file(self._path, key)
        except FileNotFoundError:  # It was deleted between being made and being opened.
            self.lost = True
            raise MirrorLost from None
        except OSError as error:
            raise self._unusable(error.strerror) from None

    def _open_file(self, path: Path, key: Key) -> Database:
        with FileLock(private_folder(path.parent) / f"{self._name}.lock"):
            if not path.exists():
                # Other schemas' files, and a log that would be replayed into the new file.
                self._delete(f"{self._name}-*.db*")
                os.close(os.open(path, os.O_CREAT, 0o600))
            self._inode = self._inode or path.stat().st_ino
            return self._connect(
                str(path),
                [
                    f"key = \"x'{key.derive('mirror').hex()}'\"",
                    "cipher_log_level = NONE",
                    "journal_mode = WAL",
                    "synchronous = NORMAL",
                    "secure_delete = FAST",  # Or each index merge encrypts pages of zeros.
                    "wal_autocheckpoint = 8000",  # Pages: several batches of a fill.
                    f"cache_size = -{self._cache_kilobytes}",
                ],
            )

    def _connect(self, target: str, pragmas: list[str]) -> Database:
        database = cast(
            Database,
            sqlcipher3.connect(target, timeout=30, isolation_level=None, check_same_thread=False),
        )
        try:
            for pragma in (*pragmas, "temp_store = MEMORY", "foreign_keys = ON"):
                database.execute(f"PRAGMA {pragma}")
            # The generation doubles as the mark that the tables exist.
            (number,) = database.execute("PRAGMA user_version").fetchone()
            if not number:
                number = 1 + secrets.randbelow(2**31 - 1)
                database.executescript(
                    f"BEGIN IMMEDIATE; {self._schema}\n; PRAGMA user_version = {number}; COMMIT"
                )
        except BaseException:
            database.close()
            raise
        self._generation = digest(number, length=6)
        return database

    def _discard(self, lane: _Lane) -> None:
        self.lost = True
        if lane.database:
            lane.database.close()
            lane.database = None
        if self._path and not self._was_replaced():
            self._delete(f"{self._path.name}*")

    def _delete(self, pattern: str) -> None:
        assert self._path
        for file in self._path.parent.glob(pattern):
            with suppress(OSError):  # Windows keeps a file that another process has open.
                file.unlink()

    def _close(self) -> None:
        for lane in (self._reading, self._writing):
            with lane.in_use:
                if lane.database:
                    lane.database.close()
                    lane.database = None
