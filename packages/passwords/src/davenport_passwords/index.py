"""The metadata of a vault, in memory only, and checked against the server for every call.

The API gives no label without its secret. But it does give bare revisions, so only an entry that
changed is downloaded again.
"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from davenport import NotFound, SharedCheck, Unreachable, report_gap
from davenport_passwords.listing import fetch, fetch_projected, project, report_unreadable
from davenport_passwords.metadata import Metadata, Tag
from davenport_passwords.session import Row, Session

WHOLE = "model+tag-ids"
FETCHED_SINGLY = 24
"""Past this many changed entries, one list is quicker than a request for each."""


@dataclass(frozen=True)
class Snapshot:
    entries: Sequence[Metadata]
    tags: Mapping[str, Tag]
    taken: datetime


class Index:
    """Of the live entries, or of those in the trash."""

    def __init__(self, session: Session, *, trashed: bool) -> None:
        self._session = session
        self._trashed = trashed
        self._known: dict[str, Metadata] = {}
        self._unreadable: set[str] = set()
        """Revisions."""
        self._last: Snapshot | None = None
        self.check = SharedCheck(self._check)

    async def _check(self) -> Snapshot:
        started = datetime.now(UTC)
        try:
            _, tags = await asyncio.gather(
                self._refresh(), fetch_projected(self._session, "tag", Tag.of)
            )
        except Unreachable as error:
            if not self._last:
                raise
            report_gap(str(error), stale_since=self._last.taken)
        else:
            self._last = Snapshot(list(self._known.values()), {t.id: t for t in tags}, started)
        report_unreadable(len(self._unreadable), "password")
        return self._last

    async def _refresh(self) -> None:
        if not self._last:
            return await self._download()
        known, unreadable, changed = {}, set(), []
        for row in await fetch(self._session, "password", "tag-ids", trashed=self._trashed):
            entry = self._known.get(row["id"])
            if entry and entry.revision == row["revision"]:
                # Trashing or restoring a tag changes its entries without a new revision.
                tags = tuple(row["tags"])
                known[entry.id] = entry if tags == entry.tags else replace(entry, tags=tags)
            elif row["revision"] in self._unreadable:
                unreadable.add(row["revision"])
            else:
                changed.append(row["id"])
        if len(changed) > FETCHED_SINGLY:
            return await self._download()
        rows = await asyncio.gather(*map(self._show, changed))
        return await self._keep([row for row in rows if row], known, unreadable)

    async def _download(self) -> None:
        rows = await fetch(self._session, "password", WHOLE, trashed=self._trashed)
        await self._keep(rows, {}, set())

    async def _show(self, entry_id: str) -> Row | None:
        """None if it has left this list in the meantime."""
        try:
            row: Row = await self._session.read("password/show", {"id": entry_id, "details": WHOLE})
        except NotFound:
            return None
        return row if row["trashed"] == self._trashed and not row["hidden"] else None

    async def _keep(
        self, rows: list[Row], known: dict[str, Metadata], unreadable: set[str]
    ) -> None:
        for row, entry in zip(rows, await project(self._session, rows, Metadata.of), strict=True):
            if entry:
                known[entry.id] = entry
            else:
                unreadable.add(row["revision"])
        self._known, self._unreadable = known, unreadable
