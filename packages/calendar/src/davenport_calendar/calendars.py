"""One account's calendars, for reading."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

from davenport import Account, Own, Paging, topics
from davenport_calendar import details
from davenport_calendar.entries import Fetched
from davenport_calendar.ical import todos
from davenport_calendar.ical.parts import KINDS
from davenport_calendar.ical.times import stamp
from davenport_calendar.mirror import agenda, lookups, tasks
from davenport_calendar.mirror.batches import Batch
from davenport_calendar.mirror.labels import Hit, View
from davenport_calendar.mirror.search import Criteria, Match, search
from davenport_calendar.refs import Ref
from davenport_calendar.results import Calendar, Got
from davenport_calendar.settings import CalDavSettings
from davenport_calendar.spans import Interval, Span
from davenport_dav.store import Collection, Scope, Selection, Store, Window

if TYPE_CHECKING:
    from davenport import Database


@dataclass(frozen=True, slots=True)
class Busy:
    periods: list[Interval]
    warnings: Sequence[Own]


@dataclass(frozen=True, slots=True)
class Day:
    events: Batch[Hit]
    invitations: Batch[Match]


def holds(kind: str | None) -> Callable[[Collection], bool]:
    """Whether a calendar takes events, tasks or notes; given no kind, any calendar does."""
    return lambda each: kind is None or kind in map(KINDS.get, each.components)


class Calendars:
    def __init__(self, account: Account[CalDavSettings], store: Store) -> None:
        self.store = store
        self.name = account.name
        self.zone = account.timezone
        self._account = account

    def now(self) -> datetime:
        return datetime.now(self.zone).replace(microsecond=0)

    async def addresses(self) -> list[str]:
        """The person's own. The server's come first, since it schedules only for those."""
        principal = await self.store.principal()
        return list(dict.fromkeys([*principal.addresses, *self._account.addresses]))

    async def calendars(self) -> list[Calendar]:
        return [
            Calendar(
                id=each.id,
                name=each.name,
                holds=[f"{kind}s" for kind in KINDS.values() if holds(kind)(each)],
                description=each.description,
                color=each.color,
                default=each.default,
                read_only=each.read_only,
                subscribed=each.subscribed,
                account=self.name,
            )
            for each in await self.store.collections()
        ]

    async def events(
        self, span: Span, paging: Paging, within: Selection | None = None
    ) -> Batch[Hit]:
        return await self._read(
            lambda db, view: agenda.listing(db, view, span.interval, paging), "event", within, span
        )

    async def fetch(self, id: str, *, whole: bool = False) -> Fetched:
        """`whole` gets the copy that an edit is built on."""
        ref = Ref.parse(id)
        return await asyncio.to_thread(
            Fetched.read, ref, await self.store.item(ref.item, whole=whole)
        )

    async def get(self, id: str, offset: int) -> Got:
        fetched, parent = await self.fetch(id), None
        if fetched.series.kind == "task" and (uid := todos.parent_uid(fetched.series.main)):
            parent = await self.with_uid(uid, "task")
        return await asyncio.to_thread(
            details.describe,
            fetched,
            self.now(),
            await self.addresses(),
            offset=offset,
            parent=str(parent or ""),
        )

    async def with_uid(self, uid: str, kind: str) -> Ref | None:
        return next(iter(await self.with_uids([uid], kind)), None)

    async def with_uids(
        self, uids: Sequence[str], kind: str | None, *, complete: bool = False
    ) -> list[Ref]:
        """With `complete`, not finding one proves that no allowed calendar has it."""
        if complete:
            await self.store.sync(lambda *_: None)
        return await self._read(lambda db, view: lookups.with_uids(db, view, uids), kind)

    async def busy(self, span: Span) -> Busy:
        return await self._read(
            lambda db, view: Busy(agenda.busy(db, view, span.interval), view.warnings),
            "event",
            span=span,
        )

    async def search(self, criteria: Criteria, now: datetime, paging: Paging) -> Batch[Match]:
        return await self._read(
            lambda db, view: search(db, view, criteria, stamp(now), paging), criteria.kind
        )

    async def tasks(
        self,
        before: datetime | None,
        closed_too: bool,
        paging: Paging,
        within: Selection | None = None,
    ) -> Batch[tasks.Listed]:
        now = self.now()
        return await self._read(
            lambda db, view: tasks.listing(db, view, now, before, closed_too, paging),
            "task",
            within,
        )

    async def day(self, span: Span, invitations: int) -> Day:
        now = max(stamp(self.now()), span.interval[0])

        def query(db: Database, view: View) -> Day:
            waiting = search(
                db, view, Criteria(kind="event", unanswered=True), now, Paging(invitations)
            )
            hosted = [
                replace(
                    each,
                    event=replace(each.event, organizer=lookups.organizer(db, view, each.event.id)),
                )
                for each in waiting.rows
            ]
            return Day(
                agenda.listing(db, view, span.interval, Paging(200)), Batch(hosted, waiting.total)
            )

        return await self._read(query, "event")

    async def changes(self, since: topics.Since) -> topics.Feed:
        return await self.store.changes(
            since, lambda db, ids: lookups.main_parts(db, ids, self.zone)
        )

    async def _read[T](
        self,
        query: Callable[[Database, View], T],
        kind: str | None,
        within: Selection | None = None,
        span: Span | None = None,
    ) -> T:
        """Check the calendars that hold this kind, then query the mirror."""
        addresses = await self.addresses()
        aged: list[int] = []

        def run(db: Database, scope: Scope) -> T:
            view = View(scope, self.zone, addresses)
            aged.extend(agenda.due_for_renewal(db, view, stamp(self.now())))
            return query(db, view)

        window = Window(span.start, span.end) if span else None
        answer = await self.store.read(run, within=within, keep=holds(kind), window=window)
        if aged:
            self.store.reindex(aged)
        return answer
