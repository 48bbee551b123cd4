"""The state database, for what must last: SQLite by default, PostgreSQL for replicas."""

import asyncio
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.exc import ArgumentError, DBAPIError

from davenport.config.home import private_folder
from davenport.errors import ConfigError, Unreachable
from davenport.storage import tables
from davenport.storage.journal import KEPT_SECONDS, Journal
from davenport.storage.key import Key
from davenport.storage.record_table import RecordTable

_SWEEP_SECONDS = 600
_MIGRATION_LOCK = 0x44617665  # Any number that PostgreSQL's other users do not take.


class State:
    def __init__(self, engine: sa.Engine, key: Key) -> None:
        self.engine = engine
        self.records = RecordTable(key)
        self.journal = Journal(key)
        self._reading = engine.execution_options(reads_only=True)
        self._swept = 0.0
        self._owed: list[tuple[Callable[..., object], tuple[object, ...]]] = []
        self._paying = threading.Lock()

    @classmethod
    def open(cls, target: Path | str, key: Key) -> Self:
        """Open a file or a PostgreSQL URL, and bring its tables up to date. This blocks."""
        try:
            return cls(_sqlite(target) if isinstance(target, Path) else _postgresql(target), key)
        except (DBAPIError, OSError) as error:
            raise _unusable(error) from None

    async def run[T](self, work: Callable[..., T], *arguments: object) -> T:
        """Call `work(connection, *arguments)` in one transaction, in a thread."""
        return await asyncio.to_thread(self._transact, self.engine, work, arguments)

    async def read[T](self, work: Callable[..., T], *arguments: object) -> T:
        """Like `run`, for work that writes nothing, and so need not wait for its turn."""
        return await asyncio.to_thread(self._transact, self._reading, work, arguments)

    def owe(self, work: Callable[..., object], *arguments: object) -> None:
        """Like `run`, but ahead of the first later transaction that finds the database usable."""
        self._owed.append((work, arguments))

    def close(self) -> None:
        with suppress(DBAPIError):
            self._pay()
        self.engine.dispose()

    def _transact[T](
        self, engine: sa.Engine, work: Callable[..., T], given: tuple[object, ...]
    ) -> T:
        with suppress(DBAPIError):  # A full disk can still be read.
            self._pay()
            self._sweep()
        try:
            with engine.begin() as connection:
                return work(connection, *given)
        except DBAPIError as error:
            raise _unusable(error) from None

    def _pay(self) -> None:
        with self._paying:
            while self._owed:
                work, arguments = self._owed[0]
                with self.engine.begin() as connection:
                    work(connection, *arguments)
                del self._owed[0]

    def _sweep(self) -> None:
        now = time.time()
        if now - self._swept > _SWEEP_SECONDS:
            self._swept = now
            with self.engine.begin() as connection:
                connection.execute(tables.records.delete().where(tables.records.c.expires < now))
                old = tables.changes.c.time < now - KEPT_SECONDS
                connection.execute(tables.changes.delete().where(old))


def _unusable(error: Exception) -> Unreachable:
    cause = getattr(error, "orig", error)
    reason = getattr(cause, "sqlite_errorname", None) or type(cause).__name__
    if reason in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
        return Unreachable(
            "Davenport's state database is damaged. Ask the person to restore state.db in the "
            "state folder, or to delete it and lose the history and the mail rules."
        )
    return Unreachable(
        f"Davenport's state database cannot be used ({reason}). Check the disk's free space, or "
        "the database server."
    )


def _sqlite(file: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(file)),
        connect_args={"timeout": 20, "isolation_level": None},
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in ("journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON"):
            connection.execute(f"PRAGMA {pragma}")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        # A transaction that reads and then writes must not fail because another got in between.
        reads_only = connection.get_execution_options().get("reads_only")
        connection.exec_driver_sql("BEGIN" if reads_only else "BEGIN IMMEDIATE")

    with FileLock(private_folder(file.parent) / f"{file.name}.lock"):
        # Closing any descriptor of a database drops this process's locks on it.
        if not file.exists():
            os.close(os.open(file, os.O_CREAT, 0o600))
        with engine.begin() as connection:
            _migrate(connection)
    return engine


def _postgresql(text: str) -> sa.Engine:
    try:
        url = sa.make_url(text)
    except ArgumentError, ValueError:
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise ConfigError("DAVENPORT_DATABASE_URL must look like postgresql://user@host/database.")
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={"connect_timeout": 10},
        pool_pre_ping=True,
        hide_parameters=True,
    )
    with engine.begin() as connection:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        _migrate(connection)
    return engine


def _migrate(connection: sa.Connection) -> None:
    if sa.inspect(connection).has_table("alembic_version"):
        revision = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
        if revision == tables.REVISION:
            return
        if revision > tables.REVISION:
            raise ConfigError("A newer Davenport wrote the state database. Upgrade this one.")
    # Alembic is slow to import, and needed once a release at most.
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "davenport.storage:migrations")
    command.upgrade(settings, "head")
