"""Ranking with a model: candidates by vector and by BM25, each scored on five signals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from davenport_mail.mirror.scope import Scope
from davenport_mail.recall import store
from davenport_mail.recall.model import Floats, Model, Tokens, normalised
from davenport_mail.recall.store import Rarity, Stage, Text
from davenport_mail.recall.vectors import CHUNK, Cosines, Vectors, quantised

if TYPE_CHECKING:
    from davenport import Database

CANDIDATES = 100
HEAD_TOKENS = 48

# The weights beside the model's own cosine, which has 1.
_ROUGH = 0.2
_BM25 = 0.01
_ANYWHERE = 0.75
_IN_HEAD = 0.3
# Where the model has not read a message yet, its cosine is estimated from the rough one.
_SLOPE, _USUAL_OFFSET = 0.3, 0.2


@dataclass(frozen=True)
class Query:
    tokens: Tokens
    vector: Floats
    cosines: Cosines | None = None
    """As far as they were worked out ahead."""


class Meaning:
    """Everything here blocks, and what takes the database runs inside one of its transactions."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._vectors = Vectors()

    def query(self, text: str) -> Query:
        return Query(np.unique(self.model.tokens(text)), self.model.embed(text))

    def look_ahead(self, db: Database, query: Query) -> Query:
        """Compare it with the vectors that are here, while the server is asked for news."""
        if not (rarity := store.rarity(db, self.model.identity)) or not query.tokens.size:
            return query
        rough = self._rough(query.tokens, self._weights(rarity))
        return replace(query, cosines=self._loaded(db).cosines(rough, query.vector, None))

    def add_rough(self, db: Database, batch: Sequence[Text]) -> None:
        rarity = self._adopted(db)
        new = store.promote(db, (text.row for text in batch), Stage.ROUGH)
        tokens = {text.row: self.model.tokens(text.opening) for text in batch if text.row in new}
        distinct = {row: np.unique(found) for row, found in tokens.items()}
        counts = self._counts(rarity).copy()
        for found in distinct.values():
            counts[found] += 1
        rarity = Rarity(rarity.messages + len(tokens), counts.tobytes())
        weights = self._weights(rarity)
        store.add_tokens(db, ((row, found.tobytes()) for row, found in tokens.items()), rarity)
        rough = ((row, quantised(self._rough(found, weights))) for row, found in distinct.items())
        store.add_vectors(db, rough, Stage.ROUGH)

    def read(self, batch: Sequence[Text]) -> dict[int, bytes]:
        """The slow part."""
        return {text.row: quantised(self.model.embed(text.opening)) for text in batch}

    def add_fine(self, db: Database, vectors: Mapping[int, bytes]) -> None:
        self._adopted(db)
        new = store.promote(db, vectors, Stage.FINE)
        store.add_vectors(db, ((row, vectors[row]) for row in new), Stage.FINE)

    def rank(
        self,
        db: Database,
        scope: Scope,
        among: Sequence[int] | None,
        query: Query,
        bm25: Mapping[int, float],
    ) -> dict[int, float] | None:
        """Scores by row. None while the mirror's vectors are not this model's."""
        if not (rarity := store.rarity(db, self.model.identity)) or not query.tokens.size:
            return None
        weights = self._weights(rarity)
        rough_query = self._rough(query.tokens, weights)
        cosines = self._loaded(db).cosines(rough_query, query.vector, query.cosines)
        rows = list({*list(bm25)[:CANDIDATES], *_nearest(db, scope, among, cosines)})
        if not rows:
            return {}

        stored = store.tokens_of(db, rows)
        missing = store.texts(db, [row for row in rows if row not in stored])
        tokens = {row: np.frombuffer(blob, np.uint32) for row, blob in stored.items()}
        tokens |= {text.row: self.model.tokens(text.opening) for text in missing}
        rows = [row for row, found in tokens.items() if found.size]
        if not rows:
            return {}
        rough, anywhere, in_head = self._compare(
            query, rough_query, [tokens[row] for row in rows], weights
        )
        scores = (
            _model_cosines(cosines, rows, rough)
            + _ROUGH * rough
            + _BM25 * np.array([bm25.get(row, 0) for row in rows])
            + _ANYWHERE * anywhere
            + _IN_HEAD * in_head
        )
        return dict(zip(rows, scores.tolist(), strict=True))

    def _compare(
        self, query: Query, rough_query: Floats, messages: Sequence[Tokens], weights: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """The rough cosine, and how nearly each message has the query's tokens: at all, early."""
        vocabulary, places = np.unique(np.concatenate(messages), return_inverse=True)
        table = self.model.table[vocabulary]
        likeness = np.einsum("vd,qd->vq", table, self.model.table[query.tokens])
        shares = weights[query.tokens] / weights[query.tokens].sum()
        signals = []
        for own in np.split(places, np.cumsum([len(tokens) for tokens in messages[:-1]])):
            distinct = np.unique(own)
            signals.append(
                (
                    self._rough(vocabulary[distinct], weights) @ rough_query,
                    likeness[distinct].max(axis=0) @ shares,
                    likeness[own[:HEAD_TOKENS]].max(axis=0) @ shares,
                )
            )
        rough, anywhere, in_head = np.array(signals, np.float32).T
        return rough, anywhere, in_head

    def _rough(self, distinct: Tokens, weights: Floats) -> Floats:
        return normalised(weights[distinct] @ self.model.table[distinct])

    def _counts(self, rarity: Rarity) -> Tokens:
        if not rarity.counts:
            return np.zeros(len(self.model.table), np.uint32)
        return np.frombuffer(rarity.counts, np.uint32)

    def _weights(self, rarity: Rarity) -> Floats:
        """Inverse document frequency, kept above zero for the smallest mailboxes."""
        weights: Floats = np.log(
            (rarity.messages + 2) / (self._counts(rarity) + 1), dtype=np.float32
        )
        return weights

    def _adopted(self, db: Database) -> Rarity:
        store.adopt(db, self.model.identity)
        rarity = store.rarity(db, self.model.identity)
        assert rarity
        return rarity

    def _loaded(self, db: Database) -> Vectors:
        before = self._vectors.serial
        while stored := store.vectors_after(db, self._vectors.serial, CHUNK):
            self._vectors.add(stored)
        if self._vectors.serial != before:
            self._vectors.drop_outdated()
        return self._vectors


def _nearest(
    db: Database, scope: Scope, among: Sequence[int] | None, cosines: Cosines
) -> list[int]:
    """The best of each kind of vector, since the two kinds' cosines cannot be compared."""
    known = cosines.values > -1
    if among is not None:
        known &= np.isin(np.arange(len(known)), among)
    nearest = []
    for kind in (cosines.fine, ~cosines.fine):
        rows = np.flatnonzero(known & kind)
        # Most are inside the scope, so ask about a few first, and about all only if need be.
        for count in (2 * CANDIDATES, len(rows)):
            best = (
                rows[np.argpartition(-cosines.values[rows], count)[:count]]
                if count < len(rows)
                else rows
            )
            inside = store.admitted(db, scope, best[np.argsort(-cosines.values[best])].tolist())
            if len(inside) >= CANDIDATES or count >= len(rows):
                break
        nearest += inside[:CANDIDATES]
    return nearest


def _model_cosines(cosines: Cosines, rows: Sequence[int], rough: Floats) -> Floats:
    read = np.array([row < len(cosines.fine) and cosines.fine[row] for row in rows])
    measured = cosines.values[np.array(rows)[read]]
    offset = (measured - _SLOPE * rough[read]).mean() if read.any() else _USUAL_OFFSET
    estimates: Floats = _SLOPE * rough + np.float32(offset)
    estimates[read] = measured
    return estimates
