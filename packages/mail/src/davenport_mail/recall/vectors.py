"""One account's vectors in memory: a byte for each dimension, in chunks that are scored at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from davenport_mail.recall.model import Floats

CHUNK = 1024
_SCALE = 400
"""A unit vector of some hundred dimensions has next to no component beyond 127 / 400."""


def quantised(vector: Floats) -> bytes:
    return np.clip(np.rint(vector * _SCALE), -127, 127).astype(np.int8).tobytes()


@dataclass
class _Chunk:
    rows: NDArray[np.int64]
    fine: NDArray[np.bool_]
    matrix: NDArray[np.int8]
    serials: NDArray[np.int64]


@dataclass(frozen=True)
class Cosines:
    """Of every vector with the query's vector of the same kind, by message row."""

    values: Floats
    """-1 where there is no vector."""
    fine: NDArray[np.bool_]
    serial: int
    """Of the last vector that was compared."""


class Vectors:
    """A deleted message's vector stays here unused: only the mirror says what exists."""

    def __init__(self) -> None:
        self.serial = 0
        self._chunks: list[_Chunk] = []

    def add(self, stored: list[tuple[int, int, int, bytes]]) -> None:
        serials, rows, fine, blobs = zip(*stored, strict=True)
        matrix = np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), -1)
        new = _Chunk(np.array(rows), np.array(fine, bool), matrix, np.array(serials))
        if self._chunks and len(self._chunks[-1].rows) < CHUNK:
            last = self._chunks.pop()
            new = _Chunk(
                *map(np.concatenate, zip(vars(last).values(), vars(new).values(), strict=True))
            )
        self._chunks.append(new)
        self.serial = serials[-1]

    def drop_outdated(self) -> None:
        """Free the chunks of rough vectors that fine ones have all replaced."""
        if self._chunks:
            replaced = np.zeros(self._size, bool)
            for chunk in self._chunks:
                replaced[chunk.rows[chunk.fine]] = True
            self._chunks = [c for c in self._chunks if c.fine.any() or not replaced[c.rows].all()]

    def cosines(self, rough: Floats, fine: Floats, earlier: Cosines | None) -> Cosines:
        """With the `earlier` ones of the same query, only newer vectors are compared."""
        size, done = self._size, earlier.serial if earlier else 0
        found = Cosines(np.full(size, -1, np.float32), np.zeros(size, bool), self.serial)
        if earlier:
            found.values[: len(earlier.values)] = earlier.values
            found.fine[: len(earlier.fine)] = earlier.fine
        # Oldest first, so that a fine vector has the last word.
        for chunk in (chunk for chunk in self._chunks if chunk.serials[-1] > done):
            for is_fine, query in ((False, rough), (True, fine)):
                if (these := chunk.fine == is_fine).any():
                    # einsum converts as it goes, and starts no threads.
                    products = np.einsum("md,d->m", chunk.matrix, query / _SCALE)
                    found.values[chunk.rows[these]] = products[these]
                    found.fine[chunk.rows[these]] = is_fine
        return found

    @property
    def _size(self) -> int:
        return 1 + max((int(chunk.rows.max()) for chunk in self._chunks), default=0)
