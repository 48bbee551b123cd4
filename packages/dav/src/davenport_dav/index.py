"""What a provider plugs into the mirror."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from davenport_dav.download import Copy

if TYPE_CHECKING:
    from davenport import Database


log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Parsed:
    """A copy, and what the provider made of it: nothing if it has no data or is unreadable."""

    copy: Copy
    records: tuple[Any, ...] = ()


@dataclass(frozen=True, slots=True)
class Index[T]:
    """A provider's own tables, and how an item gets into them.

    `parse` runs once per version of an item, off the event loop; if it raises, the item is left out
    and reads say so. `insert` gets the item's `dav_items.row`. The tables must refer to that with
    ON DELETE CASCADE, which is how a changed or removed item leaves them.
    """

    schema: str
    parse: Callable[[bytes], T]
    insert: Callable[[Database, int, T], object]

    def read(self, copy: Copy) -> Parsed:
        try:
            return Parsed(copy, () if copy.data is None else (self.parse(copy.data),))
        except Exception as error:  # Strangers write items too. A bad one costs only itself.
            log.debug("An item could not be read: %s", type(error).__name__)
            return Parsed(copy)
