"""Keyset paging: a cursor names the last item shown, so changes in between skip nothing."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from davenport.errors import InvalidInput
from davenport.opaque import pack, unpack

SortKey = tuple[Any, ...]
"""Short strings and numbers that ascend, and that end in something unique such as the id."""

DEFAULT_LIMIT = 50
MAX_LIMIT = 500


@dataclass(frozen=True)
class Page[T]:
    """In a result it becomes the list, with `count`, `total` and `next_cursor` beside it."""

    items: Sequence[T]
    keys: Sequence[SortKey]
    total: int | None
    more: bool
    paging: Paging

    def showing[U](self, items: Sequence[U]) -> Page[U]:
        """The same page with each item replaced, for rows that are cheap to sort, dear to fill."""
        return Page(items, self.keys, self.total, self.more, self.paging)


@dataclass(frozen=True)
class Paging:
    """As a handler's parameter it becomes the arguments `limit` and `cursor`."""

    limit: int = DEFAULT_LIMIT
    after: SortKey | None = None
    chosen: bool = False
    """Someone chose the limit. If nobody did, a page also ends at about 10 KB."""
    query: str = ""
    """Identifies the person, the tool and its other arguments; a cursor fits no other."""

    @classmethod
    def resume(cls, limit: int | None, cursor: str | None, query: str) -> Self:
        paging = cls(limit or DEFAULT_LIMIT, None, limit is not None, query)
        if cursor is None:
            return paging
        if (after := unpack(cursor, query)) is None:
            raise InvalidInput("That cursor is from another call or other arguments. Start again.")
        return replace(paging, after=tuple(after))

    def default(self, limit: int, *, chosen: bool = False) -> Self:
        """Another limit for when the call gives none."""
        return self if self.chosen else replace(self, limit=limit, chosen=chosen)

    def cut[T](
        self, items: Iterable[T], *, key: Callable[[T], SortKey], total: int | None = None
    ) -> Page[T]:
        """The page out of all items; or out of at least `limit + 1` past `after`, with `total`."""
        rows = sorted(((key(item), item) for item in items), key=lambda row: row[0])
        total = len(rows) if total is None else total
        if self.after is not None:
            rows = [row for row in rows if row[0] > self.after]
        shown = rows[: self.limit]
        return Page(
            [item for _, item in shown], [k for k, _ in shown], total, len(rows) > len(shown), self
        )

    def cursor(self, after: SortKey) -> str:
        return pack(after, self.query)
