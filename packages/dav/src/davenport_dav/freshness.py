"""The check before every read: what the mirror may be asked about, and what the answer lacks.

the marks are as remembered      one round trip
no mark is remembered            the changes are asked for beside the marks: one round trip
a mark has moved                 then the changes, then their bodies
little is mirrored yet           the fill is awaited for a while, or a window is asked for
the server cannot be reached     the mirror answers, and says since when
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING

from davenport import Forbidden, TooLarge, Unreachable, counted, report_gap
from davenport_dav import mirror, sites
from davenport_dav.client import Refused
from davenport_dav.collections import Collection
from davenport_dav.directory import Directory, Survey
from davenport_dav.download import BATCH
from davenport_dav.follower import Follower, Relisted
from davenport_dav.hrefs import last_segment
from davenport_dav.ids import item_id
from davenport_dav.marks import Mark
from davenport_dav.mirror import State
from davenport_dav.queries import Window
from davenport_dav.replica import Replica
from davenport_dav.service import Service
from davenport_dav.sites import Site

if TYPE_CHECKING:
    from davenport import Database

PATIENCE_SECONDS = 20.0
# How long a request may have the server to itself before its alternative starts too.
_HEAD_START_SECONDS = 1.0
# Radicale is slow to list a large calendar, and caps recurrences, so no query of it hangs.
_RADICALE_HEAD_START_SECONDS = 0.25
# "cal://" in base64. Open-Xchange leaves old and recurring events out of a time-range query.
_OPEN_XCHANGE = "Y2FsOi8v"

Choose = Callable[[Sequence[Collection]], list[Collection]]


@dataclass(frozen=True, slots=True)
class Scope:
    """The allowed and checked collections of one read, by id.

    `sql` is a condition on `dav_items` that every query of the read must include.
    """

    collections: Mapping[str, Collection]
    sql: str


@dataclass(frozen=True, slots=True)
class Outcome:
    """How one collection's check ended. With `only`, just those items are known to be current."""

    state: State
    only: Sequence[str] | None = None
    failure: Unreachable | None = None


@dataclass(frozen=True, slots=True)
class Checked:
    site: Site
    outcomes: Mapping[Collection, Outcome]
    failure: Unreachable | None = None

    def require(self) -> None:
        """For callers that a stale or partial answer would mislead. A closed collection is none."""
        if self.failure:
            raise self.failure
        for failure in (each.failure for each in self.outcomes.values()):
            if failure and not _is_denial(failure):
                raise failure


class Freshness:
    def __init__(self, replica: Replica, service: Service) -> None:
        self._replica = replica
        self._account = replica.account
        self._service = service
        self.directory = Directory(replica.account, service, replica.client, replica.database)
        self._followers: dict[str, Follower] = {}

    async def check(
        self,
        choose: Choose,
        *,
        window: Window | None = None,
        bodies: bool = True,
        patient: bool = False,
    ) -> Checked:
        """Update the chosen collections. Only a `patient` caller waits longer than a call can."""
        deadline = None if patient else asyncio.get_running_loop().time() + PATIENCE_SECONDS
        known, states = await self._replica.database.read(self._remembered(choose))
        expected = choose(known.collections) if known else None
        early = {
            each.id: self._account.spawn(self._follower(each).relist())
            for each in expected or ()
            if states[each.id].is_unvouched
        }
        try:
            survey = await self._survey(known, expected, deadline)
        except Unreachable as failure:
            if not known or not known.checked:
                raise
            stale = {each: Outcome(states[each.id], failure=failure) for each in expected or ()}
            return Checked(known, stale, failure)

        chosen = choose(survey.site.collections)
        if fresh := [each for each in chosen if each.id not in states]:
            states |= await self._replica.database.read(lambda db: mirror.states(db, fresh))
        outcomes = {each: Outcome(states[each.id]) for each in chosen}
        work = {}
        for each in chosen:
            state, mark = states[each.id], survey.marks.get(each.id)
            if not _vouches(mark, state) or (bodies and state.pending):
                follower = self._follower(each)
                follower.radicale = survey.site.principal.radicale
                follower.can_sync = follower.radicale or not mark or bool(mark.token)
                job = self._catch_up(follower, state, mark, early.get(each.id), window, bodies)
                work[each] = self._account.spawn(job)
        if work:
            left = deadline and max(deadline - asyncio.get_running_loop().time(), 0)
            await asyncio.wait(work.values(), timeout=left)
            outcomes |= {each: await self._outcome(each, job) for each, job in work.items()}
        self._note_time(outcomes, survey.site.checked)
        return Checked(survey.site, outcomes)

    def scope(self, checked: Checked) -> Scope:
        """Report what the check could not do, and say what may be read."""
        usable = {
            collection: outcome
            for collection, outcome in checked.outcomes.items()
            if not outcome.failure or (outcome.state.checked and not _is_denial(outcome.failure))
        }
        if checked.outcomes and not usable:
            failure = next(iter(checked.outcomes.values())).failure
            if failure and _is_denial(failure):
                raise Forbidden(f"The server refuses to show that {self._service.collection_noun}.")
            if not isinstance(failure, _Slow):
                checked.require()
        if checked.failure and not usable:
            report_gap(str(checked.failure), stale_since=_moment(checked.site.checked))
        for collection, outcome in checked.outcomes.items():
            self._report(collection, outcome, collection in usable)
        whole = [each.id for each, outcome in usable.items() if outcome.only is None]
        sql = f"dav_items.collection IN ({_quoted(whole)})"
        if only := [id for outcome in usable.values() for id in outcome.only or ()]:
            sql = f"({sql} OR dav_items.id IN ({_quoted(only)}))"
        return Scope({each.id: each for each in usable}, sql)

    def _remembered(
        self, choose: Choose
    ) -> Callable[[Database], tuple[Site | None, dict[str, State]]]:
        def read(db: Database) -> tuple[Site | None, dict[str, State]]:
            site = sites.load(db, self._account.settings.url)
            return site, mirror.states(db, choose(site.collections) if site else ())

        return read

    async def _survey(
        self, known: Site | None, needed: Sequence[Collection] | None, deadline: float | None
    ) -> Survey:
        try:
            async with asyncio.timeout_at(deadline):
                return await self.directory.survey(known, needed)
        except TimeoutError:
            raise Unreachable("The server did not answer in time. Try again later.") from None

    def _follower(self, collection: Collection) -> Follower:
        if collection.id not in self._followers:
            self._followers[collection.id] = Follower(self._replica, collection)
        follower = self._followers[collection.id]
        follower.collection = collection
        return follower

    async def _catch_up(
        self,
        follower: Follower,
        state: State,
        mark: Mark | None,
        early: asyncio.Task[Relisted] | None,
        window: Window | None,
        bodies: bool,
    ) -> Outcome:
        async def relist() -> State:
            if _vouches(mark, state):
                return state
            relisted = await (early or follower.relist())
            await follower.vouch(relisted, mark, mark_first=not early)
            return relisted.after

        listing = self._account.spawn(relist())
        if not bodies:
            return Outcome(await listing)
        if window and (not state.listed or state.pending > BATCH):
            head_start = _RADICALE_HEAD_START_SECONDS if follower.radicale else _HEAD_START_SECONDS
            await asyncio.wait([listing], timeout=head_start)
            if not listing.done() or listing.result().pending > BATCH:
                return await self._window_or_fill(follower, listing, window)
        return await _filled(follower, listing)

    async def _window_or_fill(
        self, follower: Follower, listing: asyncio.Task[State], window: Window
    ) -> Outcome:
        """Whichever ends first. A stranger's recurrence rule can make a server's query hang."""
        query = self._account.spawn(self._during(follower, window))
        await asyncio.wait([query], timeout=_HEAD_START_SECONDS)
        filling = self._account.spawn(_filled(follower, listing))
        await asyncio.wait([query, filling], return_when=asyncio.FIRST_COMPLETED)
        if query.done() and (only := query.result()) is not None:
            return Outcome(await follower.state(), only)
        query.cancel()
        return await filling

    async def _during(self, follower: Follower, window: Window) -> list[str] | None:
        """Mirror the items in a window, and give their ids. None if the server cannot tell."""
        collection = follower.collection
        if last_segment(collection.url).startswith(_OPEN_XCHANGE):
            return None
        revision = await self._replica.revision(collection)
        try:
            copies = await self._replica.downloader.during(collection.url, window)
        except Unreachable, TooLarge:
            return None
        if not await self._replica.take_in(collection, copies, revision):
            return None
        return [item_id(collection.id, each.href) for each in copies]

    async def _outcome(self, collection: Collection, job: asyncio.Task[Outcome]) -> Outcome:
        failure: Unreachable = _Slow(
            f"The {self._service.collection_noun} is still being read from the server. "
            "Ask again shortly."
        )
        if job.done():
            try:
                return job.result()
            except Unreachable as error:
                failure = error
        return Outcome(await self._follower(collection).state(), failure=failure)

    def _note_time(self, outcomes: Mapping[Collection, Outcome], now: float) -> None:
        overdue = [
            collection.id
            for collection, outcome in outcomes.items()
            if not outcome.failure
            and outcome.only is None
            and not outcome.state.pending
            and now - outcome.state.checked > mirror.CHECKED_PRECISION
        ]
        if overdue:
            touch = partial(mirror.touch, collections=overdue, checked=now)
            self._account.spawn(self._replica.database.write(touch))

    def _report(self, collection: Collection, outcome: Outcome, usable: bool) -> None:
        which = f"the {self._service.collection_noun} {collection.id}"
        state, failure = outcome.state, outcome.failure
        if failure and not usable:
            report_gap(f"Left out {which}. {failure}")
        elif failure and not (isinstance(failure, _Slow) and state.pending):
            report_gap(f"Answered from the mirror. {failure}", stale_since=_moment(state.checked))
        if failure and usable and state.pending:
            items = counted(state.pending, "item")
            report_gap(f"The mirror still lacks {items} of {which}. Ask again shortly.")
        if usable and state.unreadable:
            items = counted(state.unreadable, "item")
            report_gap(f"{items} of {which} could not be read: damaged, withheld or past a limit.")


class _Slow(Unreachable):
    """The call's patience ran out. The work goes on without it."""


async def _filled(follower: Follower, listing: asyncio.Task[State]) -> Outcome:
    if not (listed := await listing).pending:
        return Outcome(listed)
    await follower.fill()
    return Outcome(await follower.state())


def _vouches(mark: Mark | None, state: State) -> bool:
    return bool(mark and mark.value and mark.value == state.mark)


def _is_denial(failure: Unreachable) -> bool:
    return isinstance(failure, Refused) and failure.status in (403, 404, 410)


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)


def _quoted(ids: Sequence[str]) -> str:
    """Ids are made here, of letters alone."""
    return ",".join(f"'{id}'" for id in ids)
