"""What the tools return."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from davenport import Image, Page
from davenport_contacts.model import Contact, Day, Photo, Summary


@dataclass(frozen=True)
class Book:
    id: str
    name: str
    path: str
    description: str
    contacts: int
    groups: int | None
    read_only: bool = False
    default: bool = False


@dataclass(frozen=True)
class Books:
    address_books: Page[Book]


@dataclass(frozen=True)
class Contacts:
    contacts: Page[Summary]
    approximate: bool = False
    """Nothing matched as typed, so these differ by a typo or hold the words inside others."""


@dataclass(frozen=True)
class OneContact:
    contact: Contact
    next_offset: int | None = None
    """Where a long note goes on."""


@dataclass(frozen=True)
class Portrait:
    id: str
    photo: Photo
    image: Image | None
    remark: str = ""


@dataclass(frozen=True)
class Exported:
    id: str
    vcard: str


@dataclass(frozen=True)
class Export:
    vcards: Page[Exported]


@dataclass(frozen=True)
class Named:
    id: str
    formatted_name: str


@dataclass(frozen=True)
class Changes:
    added: Sequence[object]
    changed: Sequence[object]
    removed: Sequence[object]
    count: int
    sync_token: str
    more: bool = False
    reset: bool = False
    """The token is too old to tell what changed. A call without one lists the book anew."""


@dataclass(frozen=True)
class Birthday:
    id: str
    formatted_name: str
    date: datetime.date
    in_days: int
    turns: int | None
    birthday: Day | None


@dataclass(frozen=True)
class Birthdays:
    birthdays: Page[Birthday]


@dataclass(frozen=True)
class Candidate:
    """Cards that may be one person's."""

    same: Sequence[str]
    contacts: Sequence[Summary]
    more_contacts: int | None = None


@dataclass(frozen=True)
class Duplicates:
    duplicates: Page[Candidate]


@dataclass(frozen=True)
class Lookalike:
    id: str
    formatted_name: str
    same: Sequence[str]


@dataclass(frozen=True)
class Remarks:
    """What a write adds to its result."""

    likely_duplicates: Sequence[Lookalike] = ()
    unchanged: bool = False
    reminder: str = ""


@dataclass(frozen=True)
class Group:
    id: str
    name: str
    member_count: int
    address_book: str
    note: str = ""


@dataclass(frozen=True)
class Groups:
    groups: Page[Group]


@dataclass(frozen=True)
class OneGroup:
    group: Group
    members: Page[Summary]
    unresolved_members: Sequence[str]
    """References, such as `mailto:` ones, that mean no card which may be read here."""
