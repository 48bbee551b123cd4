"""The deployment's state database: opening it, proving the key, and rotating that key."""

import asyncio
import hmac
import secrets
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass

import sqlalchemy as sa

from davenport.config.loading import Config
from davenport.errors import ConfigError, NotConfigured
from davenport.storage import tables
from davenport.storage.key import Key, load_key
from davenport.storage.records import Records
from davenport.storage.state import State
from davenport_hosted.settings import HostedSettings

EVERYONE = "deployment"
"""Stands in for a person in the records that are nobody's."""

_PEPPER = (EVERYONE, "secrets", "pepper")


@dataclass(frozen=True)
class Store:
    state: State
    key: Key
    pepper: bytes
    """Keys the hashes of addresses. It is sealed like all else, and so outlives any one key."""

    def hash(self, address: str) -> str:
        return hmac.digest(self.pepper, address.encode(), "sha256")[:16].hex()

    def records(self, person: str, kind: str) -> Records:
        return Records(self.opened, person, kind)

    async def opened(self) -> State:
        return self.state

    async def check(self) -> None:
        """Raises unless the database answers and still opens with this process's key."""
        await self.state.read(self.state.records.select, *_PEPPER)


@asynccontextmanager
async def open_store(config: Config, settings: HostedSettings) -> AsyncIterator[Store]:
    key = await asyncio.to_thread(_key, config)
    url = config.general.database_url
    # Not the file of whoever uses this home on stdio.
    target = url.get_secret_value() if url else config.home.state / "hosted.db"
    with closing(await asyncio.to_thread(State.open, target, key)) as state:
        if previous := settings.previous_key:
            old = Key.from_text(previous.get_secret_value())
            if count := await state.run(_rotate, old, key):
                print(f"davenport: Sealed {count} values with the new key.", file=sys.stderr)
        await state.run(state.records.store, *_PEPPER, secrets.token_hex(), None, False)
        try:
            found = await state.read(state.records.select, *_PEPPER)
        except NotConfigured:
            raise ConfigError(
                "The stored data does not open with this key. Correct DAVENPORT_KEY or, to change "
                "the key, give the old one in DAVENPORT_PREVIOUS_KEY."
            ) from None
        yield Store(state, key, bytes.fromhex(found["pepper"]))


def _key(config: Config) -> Key:
    if given := config.general.key:
        return Key.from_text(given.get_secret_value())
    if config.general.database_url:
        raise ConfigError("With DAVENPORT_DATABASE_URL, give every replica the same DAVENPORT_KEY.")
    return load_key(config.home, None)


def _rotate(db: sa.Connection, old: Key, new: Key) -> int:
    """Reseal everything in one transaction, unless that was done. Returns how many values."""
    records = tables.records
    # The row lock makes replicas that start together take turns.
    pepper = sa.select(records.c.value).where(_is_row(records, _PEPPER)).with_for_update()
    if old == new or not (sealed := db.scalar(pepper)):
        return 0
    try:
        old.unseal(sealed, tables.place(records.c.value, *_PEPPER))
    except NotConfigured:
        return 0
    return sum(
        _reseal(db, column, old, new)
        for table in tables.metadata.sorted_tables
        for column in table.columns
        if isinstance(column.type, sa.LargeBinary)
    )


def _reseal(db: sa.Connection, column: sa.Column[bytes], old: Key, new: Key) -> int:
    """One value at a time, since some are whole files."""
    table = column.table
    rows = db.execute(sa.select(*table.primary_key).where(column.is_not(None))).all()
    for row in map(tuple, rows):
        place, this = tables.place(column, *row), _is_row(table, row)
        value = old.unseal(db.execute(sa.select(column).where(this)).scalar_one(), place)
        db.execute(table.update().where(this).values({column: new.seal(value, place)}))
    return len(rows)


def _is_row(table: sa.Table, row: tuple[object, ...]) -> sa.ColumnElement[bool]:
    return sa.and_(*(part == value for part, value in zip(table.primary_key, row, strict=True)))
