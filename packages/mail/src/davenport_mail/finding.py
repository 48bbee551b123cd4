"""Exhaustive search, whatever the mirror holds so far.

The mirror always gives the answer. Before it does, whatever it lacks and could matter is loaded:
everything if that is little, and otherwise what the server's own search picks, newest first, until
the page is certain. What remains uncertain is reported as a gap.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import partial
from itertools import chain, islice, zip_longest
from typing import TYPE_CHECKING

from davenport import Paging, Unreachable, counted, report_gap
from davenport_mail.criteria import Criteria
from davenport_mail.ids import Place
from davenport_mail.mailbox import Mailbox
from davenport_mail.mirror import messages
from davenport_mail.mirror.scope import Scope
from davenport_mail.mirror.search import Hits, Key, search
from davenport_mail.mirror.summaries import summaries
from davenport_mail.results.messages import Summary
from davenport_mail.sync.candidates import Candidates, narrow

if TYPE_CHECKING:
    from davenport import Database

BATCH = 500
FEW = 500
"""So many are loaded without asking the server which of them matter."""
FEW_FOR_WORDS = 50_000
"""The same where words are sought, since no server matches them quite as the mirror does."""
FEW_FOR_A_PAGE = 5_000
"""The most that someone who waits for one page of hits is kept waiting for."""
QUICK_SECONDS = 10
SECONDS = 30
HUGE = 20_000
HUGE_SECONDS = 0.4
"""A listing of a folder so large does not wait for the server to read every date in it."""

_WAIT = "Ask again later, or run `davenport sync`."


@dataclass(frozen=True)
class Answer:
    messages: Sequence[tuple[Key, Summary]]
    total: int | None
    not_searched: Sequence[str]


@dataclass(frozen=True)
class Finding:
    hits: Hits
    total: int | None
    """Of all matching messages, mirrored or not, if that can be known."""
    certain: bool
    """No message that the mirror lacks can belong among the hits."""


def places(scope: Scope, hits: Hits) -> list[Place]:
    folders = {folder.prefix: folder for folder in scope.folders}
    return [Place(folders[hit.key.prefix], -hit.key.minus_uid) for hit in hits.first]


async def answer(mail: Mailbox, criteria: Criteria, paging: Paging, *, snippets: bool) -> Answer:
    """One more message than the page takes, if there are that many."""
    scope = await mail.check(criteria.folder)
    after = Key(*paging.after) if paging.after else None
    found = await find(mail, scope, criteria, after=after, limit=paging.limit + 1)
    hits, total = found.hits, found.total
    rows = [hit.row for hit in hits.first]
    if snippets and scope.live:
        await mail.loader.load(places(scope, hits), texts=True)
    shown = await mail.mirror.read(
        lambda db: summaries(db, scope, rows, snippets=snippets, sought=criteria.text)
    )
    keys = {f"{hit.key.prefix}{-hit.key.minus_uid}": hit.key for hit in hits.first}
    return Answer([(keys[summary.id], summary) for summary in shown], total, scope.left_out)


async def cover(mail: Mailbox, scope: Scope, *, since: date | None = None) -> None:
    """Load the headers that the mirror still lacks, or report the gap."""
    await find(mail, scope, Criteria(since=since), limit=0)


async def find(
    mail: Mailbox, scope: Scope, criteria: Criteria, *, after: Key | None = None, limit: int | None
) -> Finding:
    """The first hits past `after`: all if `limit` is None. With 0 it only loads."""
    finder = _Finder(mail, scope, criteria, after, limit)
    hits, missing = await mail.mirror.read(finder.look)
    if not missing:
        return Finding(hits, hits.total, certain=True)
    if scope.live:
        try:
            return await finder.complete()
        except Unreachable as error:
            report_gap(str(error))
    report_gap(f"{counted(missing, 'message')} could not be searched, not being mirrored yet.")
    return Finding(hits, None, certain=False)


class _Finder:
    def __init__(
        self, mail: Mailbox, scope: Scope, criteria: Criteria, after: Key | None, limit: int | None
    ) -> None:
        self._mail = mail
        self._scope = scope
        self._criteria = criteria
        self._after = after
        self._limit = limit
        self._texts = "text" in criteria.words
        self._zone = mail.account.timezone
        self._candidates: Candidates = {}
        self._matching: Candidates | None = None
        """What the server picked by the criteria alone, if that is exactly what matches."""
        self._refused = 0
        self._clock = asyncio.get_running_loop().time
        self._deadline = self._clock() + SECONDS

    def look(self, db: Database) -> tuple[Hits, int]:
        missing = messages.count_missing(db, self._scope.folders, texts=self._texts)
        return self._search(db), missing

    async def complete(self) -> Finding:
        self._candidates = await self._mail.mirror.read(self._missing)
        words, whole = bool(self._criteria.words), True
        few = FEW_FOR_WORDS if words else FEW
        if self._left <= (min(few, FEW_FOR_A_PAGE) if self._limit else few):
            await self._load_all_if_quick(QUICK_SECONDS if self._limit else 2 * QUICK_SECONDS)
        if guessed := words and self._left > 0:
            report_gap(
                f"{counted(self._left, 'message')} not mirrored yet had to be searched by the "
                f"server, which may miss accents, parts of words and encoded text. {_WAIT}"
            )
        if self._left:
            whole = await self._ask_server()
        if unseen := self._left + self._refused:
            report_gap(f"{counted(unseen, 'message')} not mirrored yet may belong here. {_WAIT}")
        hits, total = await self._mail.mirror.read(partial(self._conclude, whole=whole))
        return Finding(hits, total, certain=not (guessed or unseen))

    async def _load_all_if_quick(self, seconds: float) -> None:
        """Gives up as soon as the pace shows that it would take longer."""
        start, count = self._clock(), self._left
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._left:
                    await self._load(BATCH)
                    if (self._clock() - start) * count > seconds * (count - self._left):
                        break

    async def _ask_server(self) -> bool:
        """Whether every message that the server picked is loaded, and not just enough of them."""
        criteria, whole = self._criteria, True
        flags_only = criteria == Criteria(
            criteria.folder, unread=criteria.unread, flagged=criteria.flagged
        )
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self._deadline) as patience:
                self._candidates, understood = await self._narrow(criteria)
                if understood and flags_only and not self._scope.labels:
                    self._matching = self._candidates
                while self._left > FEW and self._limit:
                    await self._load(min(BATCH, 2 * self._limit) if whole else BATCH)
                    hits = await self._mail.mirror.read(self._search)
                    if len(hits.first) < self._limit:
                        continue
                    # The page is full, so only what is at least as new as its end can alter it.
                    if whole and flags_only and self._left > HUGE:
                        patience.reschedule(self._clock() + HUGE_SECONDS)
                    whole = False
                    oldest = datetime.fromtimestamp(max(0, -hits.first[-1].key.minus_date), UTC)
                    self._candidates, _ = await self._narrow(Criteria(since=oldest))
                await self._load(self._left)
        return whole and not self._left

    async def _narrow(self, criteria: Criteria) -> tuple[Candidates, bool]:
        return await narrow(self._mail.server, self._candidates, criteria, self._zone)

    async def _load(self, count: int) -> None:
        """The highest UIDs of each folder, which are usually the newest."""
        while count > 0 and self._left:
            each = (map(partial(Place, f), uids) for f, uids in self._candidates.items())
            in_turn = filter(None, chain.from_iterable(zip_longest(*each)))
            batch = list(islice(in_turn, min(count, BATCH)))
            self._refused += await self._mail.loader.load(batch, texts=self._texts)
            taken = Counter(place.folder for place in batch)
            self._candidates = {f: uids[taken[f] :] for f, uids in self._candidates.items()}
            count -= len(batch)

    def _conclude(self, db: Database, *, whole: bool) -> tuple[Hits, int | None]:
        hits = self._search(db)
        if self._matching is None:
            return hits, hits.total if whole else None
        missing = self._missing(db)
        rest = sum(len(set(uids).intersection(missing[f])) for f, uids in self._matching.items())
        return hits, hits.total + rest

    def _search(self, db: Database) -> Hits:
        if self._limit == 0:
            return Hits([], 0)
        return search(db, self._scope, self._criteria, self._zone, self._after, self._limit or -1)

    def _missing(self, db: Database) -> Candidates:
        return {f: messages.missing(db, f, texts=self._texts) for f in self._scope.folders}

    @property
    def _left(self) -> int:
        return sum(map(len, self._candidates.values()))
