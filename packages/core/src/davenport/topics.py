"""The questions that providers answer for core and for each other, without importing one another.

An answer that is a dataclass has its fields merged into the asking tool's result.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal


@dataclass(frozen=True)
class Topic[Q, A]:
    name: str
    per_account: bool = False
    """If so, an answer is a function of one account's reader; otherwise of `Accounts`."""


@dataclass(frozen=True)
class Health:
    """A service that was reached and signed in to just now. Otherwise its answer raises."""

    capabilities: Sequence[str] = ()
    mirrored: int | None = None
    total: int | None = None
    addresses: Sequence[str] = ()
    """The person's own addresses, where the server tells them."""


STATUS = Topic[None, Health]("status", per_account=True)

Progress = Callable[[str, int, int], None]
"""Takes what is being filled in Davenport's words, how many are done, and of how many."""

SYNC = Topic[Progress, None]("sync", per_account=True)
"""Fill the mirror to the end."""

LABELS = Topic[Sequence[str], Sequence[str]]("labels")
"""What a person calls the items with these ids. A vault answers it for hosted approval pages,
since its labels cannot be stored with the question. Unknown ids are left out."""


@dataclass(frozen=True)
class Since:
    position: str | None
    """What an earlier Feed gave. None asks only for the current position."""
    limit: int


@dataclass(frozen=True)
class Changed:
    change: Literal["added", "changed", "removed"]
    item: object
    """A short dataclass with at least an `id`."""


@dataclass(frozen=True)
class Feed:
    position: str
    """Short, opaque and free of content. It resumes right after the last of `changes`."""
    changes: Sequence[Changed] = ()
    more: bool = False
    reset: bool = False


CHANGES = Topic[Since, Feed]("changes", per_account=True)

BRIEFING = Topic[date, object]("briefing")
"""A provider's sections of the briefing for that day. It may answer several times.

A section is a list, best first, which core may cut short. Beside `x` stands its full count, as
`x_total`, or how many it leaves out, as `more_x`.
"""


@dataclass(frozen=True)
class Search:
    query: str
    limit: int
    vault: bool
    """Whether vault entries were asked for. If not, a vault answers None."""


SEARCH = Topic[Search, object]("search")


@dataclass(frozen=True)
class Identity:
    """Someone who fits a name, address, phone number or contact id."""

    name: str
    addresses: Sequence[str] = ()
    contact_id: str = ""
    organization: str = ""
    exact: bool = False
    """The query is this person's id, address, number or whole name, not just a part or a typo."""


IDENTIFY = Topic[str, Sequence[Identity]]("identify")
"""Who might be meant, best first."""

PERSON = Topic[Identity, object]("person")
"""What a provider has on this person: `contact`, `messages`, `events`."""

ACQUAINTANCES = Topic[Sequence[str], Mapping[str, object]]("acquaintances")
"""For each of these lower-case addresses that a provider knows, a few short facts."""


@dataclass(frozen=True)
class File:
    name: str
    type: str
    content: bytes = field(repr=False)


FILE = Topic[str, File | None]("file")
"""The file with this id, or None if the id is not of this provider's kind."""
