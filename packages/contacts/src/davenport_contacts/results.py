"""What the tools return."""

from dataclasses import dataclass

from davenport import Page
from davenport_contacts.model import Contact, Summary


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
