"""The journal: every step is recorded before it is tried, with what is needed to reverse it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from davenport.changes import Change, Done, Entry, Reversal, StepStatus
from davenport.storage.key import Key
from davenport.storage.tables import changes, place, steps

KEPT_SECONDS = 30 * 86_400
_IDS_IN_SCOPE = 5

Admits = Callable[[str, Sequence[str]], bool]
"""The allow-list: whether a step's account and collections may be seen."""


@dataclass(frozen=True)
class Journalled:
    id: str
    time: float
    tool: str
    account: str
    action: str
    about: str
    ids: Sequence[str]
    statuses: Sequence[StepStatus]
    undoable: bool
    undoes: str | None

    @property
    def status(self) -> str:
        if "outcome_unknown" in self.statuses:
            return "outcome_unknown"
        if "done" not in self.statuses:
            return "failed"
        return "done" if set(self.statuses) == {"done"} else "partial"


@dataclass(frozen=True)
class Journal:
    """A step is `outcome_unknown` from just before it is tried, so a crash leaves the truth."""

    key: Key

    def begin(self, db: sa.Connection, person: str, id: str, tool: str, change: Change) -> None:
        summary = {"action": change.action, "about": change.about}
        row = {
            "id": id,
            "person": person,
            "time": time.time(),
            "tool": tool,
            "undoable": change.undoable,
            "undoes": change.undoes if isinstance(change, Reversal) else None,
            "summary": self.key.seal(summary, place(changes.c.summary, id)),
        }
        db.execute(changes.insert(), row)
        rows = [
            {
                "change": id,
                "position": position,
                "account": step.account,
                "status": "not_tried" if position else "outcome_unknown",
                "scope": self.key.seal(
                    {"ids": [*step.items][:_IDS_IN_SCOPE], "collections": [*step.collections]},
                    place(steps.c.scope, id, position),
                ),
                "record": self.key.seal(dict(step.record), place(steps.c.record, id, position)),
            }
            for position, step in enumerate(change.steps)
        ]
        db.execute(steps.insert(), rows)

    def landed(self, db: sa.Connection, id: str, position: int, done: Done) -> None:
        """Also announces the next step."""
        receipt = {"ids": list(done.ids), "receipt": dict(done.receipt)}
        sealed = self.key.seal(receipt, place(steps.c.receipt, id, position))
        self._update(db, id, position, status="done", receipt=sealed)
        self._update(db, id, position + 1, status="outcome_unknown")

    def failed(self, db: sa.Connection, id: str, position: int) -> None:
        self._update(db, id, position, status="failed")

    def visible(
        self, db: sa.Connection, person: str, admits: Admits, id: str | None = None
    ) -> list[Journalled]:
        """The changes whose every step is admitted: all, or the one with `id` and its undos."""
        query = (
            sa.select(changes, *(column for column in steps.c if column is not steps.c.record))
            .join_from(changes, steps)
            .where(changes.c.person == person, changes.c.time > time.time() - KEPT_SECONDS)
            .where(sa.true() if id is None else (changes.c.id == id) | (changes.c.undoes == id))
            .order_by(changes.c.id, steps.c.position)
        )
        groups = groupby(db.execute(query), lambda row: row.id)
        return [change for _, rows in groups if (change := self._read(list(rows), admits))]

    def entries(self, db: sa.Connection, change: Journalled) -> list[Entry]:
        """The steps that landed, or may have."""
        query = steps.select().where(
            steps.c.change == change.id, steps.c.status.in_(["done", "outcome_unknown"])
        )
        return [
            Entry(row.account, self._open(steps.c.record, row), self._done(row))
            for row in db.execute(query.order_by(steps.c.position))
        ]

    def _read(self, rows: Sequence[sa.Row[Any]], admits: Admits) -> Journalled | None:
        ids: list[str] = []
        for row in rows:
            scope = self._open(steps.c.scope, row)
            if not admits(row.account, scope["collections"]):
                return None
            done = self._done(row)
            ids += done.ids if done and done.ids else scope["ids"]
        first = rows[0]
        return Journalled(
            id=first.id,
            time=first.time,
            tool=first.tool,
            account=first.account,
            **self.key.unseal(first.summary, place(changes.c.summary, first.id)),
            ids=list(dict.fromkeys(ids))[:_IDS_IN_SCOPE],
            statuses=[row.status for row in rows],
            undoable=first.undoable,
            undoes=first.undoes,
        )

    def _open(self, column: sa.Column[bytes], row: sa.Row[Any]) -> Any:
        return self.key.unseal(getattr(row, column.name), place(column, row.change, row.position))

    def _done(self, row: sa.Row[Any]) -> Done | None:
        return Done(**self._open(steps.c.receipt, row)) if row.receipt else None

    def _update(self, db: sa.Connection, id: str, position: int, **values: object) -> None:
        this = sa.and_(steps.c.change == id, steps.c.position == position)
        db.execute(steps.update().where(this).values(values))
