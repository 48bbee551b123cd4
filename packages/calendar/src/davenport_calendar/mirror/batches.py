"""One account's share of a page, and the page that the shares of all accounts make."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Protocol

from davenport import Own, Page, Paging


class Keyed(Protocol):
    @property
    def key(self) -> tuple[Any, ...]: ...


_KEY = attrgetter("key")


@dataclass(frozen=True, slots=True)
class Batch[K: Keyed]:
    rows: list[K]
    """Enough for one page, and one more."""
    total: int
    warnings: Sequence[Own] = ()


def leading[K: Keyed](rows: Iterable[K], paging: Paging) -> list[K]:
    """Those that may be on the page, and one more."""
    later = (row for row in rows if paging.after is None or row.key > paging.after)
    return heapq.nsmallest(paging.limit + 1, later, key=_KEY)


def combined[K: Keyed](batches: Sequence[Batch[K]]) -> Batch[K]:
    return Batch(
        sorted((row for each in batches for row in each.rows), key=_KEY),
        sum(each.total for each in batches),
        [warning for each in batches for warning in each.warnings],
    )


def page_of[K: Keyed](batch: Batch[K], paging: Paging) -> Page[K]:
    return paging.cut(batch.rows, key=_KEY, total=batch.total)
