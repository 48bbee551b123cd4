"""The SQL behind Records."""

import time
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import sqlalchemy as sa

from davenport.storage.key import Key
from davenport.storage.tables import place, records


def _live(person: str, kind: str, name: str | None) -> sa.ColumnElement[bool]:
    return sa.and_(
        records.c.person == person,
        records.c.kind == kind,
        sa.true() if name is None else records.c.name == name,
        records.c.expires.is_(None) | (records.c.expires > time.time()),
    )


@dataclass(frozen=True)
class RecordTable:
    key: Key

    def select(self, db: sa.Connection, person: str, kind: str, name: str | None) -> dict[str, Any]:
        query = sa.select(records.c.name, records.c.value).where(_live(person, kind, name))
        return {
            row.name: self.key.unseal(row.value, place(records.c.value, person, kind, row.name))
            for row in db.execute(query.order_by(records.c.created))
        }

    def store(
        self,
        db: sa.Connection,
        person: str,
        kind: str,
        name: str,
        value: object,
        seconds: float | None,
        replace: bool,
    ) -> bool:
        now = time.time()
        content = {
            "value": self.key.seal(value, place(records.c.value, person, kind, name)),
            "expires": None if seconds is None else now + seconds,
        }
        dialect = import_module(f"sqlalchemy.dialects.{db.dialect.name}")  # Only the one in use.
        upsert = (
            dialect.insert(records)
            .values(person=person, kind=kind, name=name, created=now, **content)
            .on_conflict_do_update(
                index_elements=list(records.primary_key),
                set_=content,
                where=None if replace else records.c.expires <= now,
            )
        )
        return db.execute(upsert.returning(records.c.name)).first() is not None

    def extend(self, db: sa.Connection, person: str, kind: str, name: str, seconds: float) -> bool:
        update = records.update().where(_live(person, kind, name))
        return db.execute(update.values(expires=time.time() + seconds)).rowcount > 0

    def remove(self, db: sa.Connection, person: str, kind: str, name: str) -> Any | None:
        removal = records.delete().where(_live(person, kind, name))
        sealed = db.scalar(removal.returning(records.c.value))
        return sealed and self.key.unseal(sealed, place(records.c.value, person, kind, name))
