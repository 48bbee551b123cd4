"""Turns lists of rows into metadata. One row that cannot be read never fails the rest."""

import asyncio
from collections.abc import Callable, Sequence

from davenport import counted, report_gap
from davenport_passwords.encryption import Undecryptable
from davenport_passwords.session import Row, Session, readable

_ROWS_ON_THE_LOOP = 100


async def fetch(session: Session, kind: str, details: str, *, trashed: bool = False) -> list[Row]:
    if trashed:
        query = {"criteria": {"trashed": True}, "details": details}
        return list(await session.read(f"{kind}/find", query))
    return list(await session.read(f"{kind}/list", {"details": details}))


async def project[T](
    session: Session, rows: Sequence[Row], projection: Callable[[Row], T]
) -> list[T | None]:
    """In the order of the rows, with None for each that is damaged or cannot be decrypted."""
    keychain = await session.keychain_for(rows)

    def one(row: Row) -> T | None:
        try:
            return projection(readable(row, keychain))
        except Undecryptable, AttributeError, KeyError, TypeError, ValueError:
            return None

    if len(rows) <= _ROWS_ON_THE_LOOP:
        return [one(row) for row in rows]
    return await asyncio.to_thread(list, map(one, rows))


async def fetch_projected[T](
    session: Session,
    kind: str,
    projection: Callable[[Row], T],
    *,
    details: str = "model",
    trashed: bool = False,
) -> list[T]:
    rows = await fetch(session, kind, details, trashed=trashed)
    projected = await project(session, rows, projection)
    report_unreadable(projected.count(None), kind)
    return [item for item in projected if item is not None]


def report_unreadable(count: int, noun: str) -> None:
    if count:
        report_gap(f"Left out {counted(count, noun)} that could not be decrypted or read.")
