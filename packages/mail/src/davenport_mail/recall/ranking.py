"""Answers one query in one account, with whatever stages its messages have reached."""

import asyncio
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from davenport import counted, one_line, report_gap
from davenport_mail.criteria import Criteria
from davenport_mail.ids import Place
from davenport_mail.mirror import messages
from davenport_mail.mirror.scope import Scope
from davenport_mail.mirror.search import matching_rows
from davenport_mail.mirror.summaries import summaries
from davenport_mail.recall import store, words
from davenport_mail.recall.store import Stage
from davenport_mail.results.recall import Recalled

if TYPE_CHECKING:
    from davenport import Database
    from davenport_mail.mailbox import Mailbox
    from davenport_mail.recall.meaning import Query

FEW = 500
"""So many unmirrored messages are loaded for the call; more are a gap."""
BM25_ROWS = 400
WEAK_BELOW = 1.0
WEAK_SHARE = 0.6
"""By words alone, a hit is weak with less than this share of them."""


@dataclass(frozen=True)
class Ranking:
    hits: list[tuple[float, Recalled]]
    words_only: str
    """Why meaning played no part, if it did not."""


async def recall(mail: Mailbox, text: str, criteria: Criteria, limit: int) -> Ranking:
    async def embedded() -> Query | None:
        if not (meaning := mail.recall_index.meaning):
            return None
        query = await asyncio.to_thread(meaning.query, text)
        return await mail.mirror.read(lambda db: meaning.look_ahead(db, query))

    scope, query = await asyncio.gather(mail.check(), embedded())
    await _load_missing(mail, scope)
    await mail.recall_index.catch_up()
    query = query or await embedded()  # The model may have loaded just now.
    meaning, terms = mail.recall_index.meaning, words.terms_of(text)
    zone = mail.account.timezone

    def rank(db: Database) -> Ranking:
        if unread := store.count_below(db, Stage.WORDS):
            report_gap(f"{counted(unread, 'message')} not indexed for recall yet. Ask again soon.")
        among = None if criteria == Criteria() else matching_rows(db, scope, criteria, zone)
        bm25 = store.bm25(db, terms, among, BM25_ROWS)
        inside = store.admitted(db, scope, list(bm25))
        if len(bm25) == BM25_ROWS > 2 * len(inside):  # Trash or excluded folders crowd them out.
            among = matching_rows(db, scope, criteria, zone)
            inside = list(bm25 := store.bm25(db, terms, among, BM25_ROWS))
        bm25 = {row: bm25[row] for row in inside}
        scores = meaning.rank(db, scope, among, query, bm25) if meaning and query else None
        best = sorted((bm25 if scores is None else scores).items(), key=lambda hit: -hit[1])[:limit]
        hits = [
            (score, _show(db, scope, row, terms, None if scores is None else score))
            for row, score in best
        ]
        return Ranking(hits, mail.recall_index.without_meaning if scores is None else "")

    return await mail.mirror.read(rank)


async def _load_missing(mail: Mailbox, scope: Scope) -> None:
    def missing(db: Database) -> tuple[int, list[Place]]:
        count = messages.count_missing(db, scope.folders, texts=True)
        folders = scope.folders if 0 < count <= FEW and scope.live else ()
        return count, [Place(f, u) for f in folders for u in messages.missing(db, f, texts=True)]

    count, places = await mail.mirror.read(missing)
    if places:
        count = await mail.loader.load(places, texts=True)
    if count:
        report_gap(f"{counted(count, 'message')} not mirrored yet could not be recalled.")


def _show(db: Database, scope: Scope, row: int, terms: list[str], score: float | None) -> Recalled:
    (summary,), (text,) = summaries(db, scope, [row]), store.texts(db, [row])
    if score is None:
        weak = words.share_found(terms, f"{text.heading} {text.body}") < WEAK_SHARE
    else:
        weak = score < WEAK_BELOW
    snippet = one_line(words.best_snippet(terms, text.body), words.SNIPPET + 2)
    return Recalled(**vars(replace(summary, snippet=snippet)), weak=weak)
