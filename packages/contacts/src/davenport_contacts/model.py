"""A contact, as results show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

SearchField = Literal[
    "FN", "N", "NICKNAME", "EMAIL", "TEL", "ORG", "TITLE", "NOTE", "CATEGORIES", "UID"
]


@dataclass(frozen=True, slots=True)
class Name:
    """In the order of the N property."""

    family: str = ""
    given: str = ""
    additional: str = ""
    prefix: str = ""
    suffix: str = ""


@dataclass(frozen=True, slots=True)
class Detail:
    """An email address, a phone number, a URL or the like."""

    value: str
    types: Sequence[str] = ()
    label: str = ""
    preferred: bool = False


@dataclass(frozen=True, slots=True)
class Address:
    """Its first seven fields are in the order of the ADR property."""

    po_box: str = ""
    extended: str = ""
    street: str = ""
    locality: str = ""
    region: str = ""
    postal_code: str = ""
    country: str = ""
    types: Sequence[str] = ()
    label: str = ""
    preferred: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Day:
    """A day that comes every year, and the year of the first where that is known."""

    year: int | None = None
    month: int
    day: int

    def __str__(self) -> str:
        return f"{f'{self.year:04}' if self.year else '-'}-{self.month:02}-{self.day:02}"


@dataclass(frozen=True, slots=True)
class Photo:
    kind: Literal["inline", "linked", "damaged"]
    type: str = ""
    bytes: int | None = None
    url: str = ""


@dataclass(frozen=True, slots=True)
class Property:
    """A line for which Contact has no field."""

    name: str
    value: str
    label: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Contact:
    id: str = ""
    formatted_name: str
    group: bool = False
    name: Name | None = None
    phonetic_name: str = ""
    nickname: str = ""
    organization: str = ""
    department: str = ""
    title: str = ""
    role: str = ""
    emails: Sequence[Detail] = ()
    phones: Sequence[Detail] = ()
    addresses: Sequence[Address] = ()
    urls: Sequence[Detail] = ()
    instant_messaging: Sequence[Detail] = ()
    related: Sequence[Detail] = ()
    birthday: Day | None = None
    anniversary: Day | None = None
    categories: Sequence[str] = ()
    note: str = ""
    photo: Photo | None = None
    other: Sequence[Property] = ()
    address_book: str = ""
    uid: str = ""


@dataclass(frozen=True, slots=True)
class Summary:
    """A contact in a list."""

    id: str
    formatted_name: str
    organization: str = ""
    emails: Sequence[Detail] = ()
    phones: Sequence[Detail] = ()
    group: bool = False
    address_book: str = ""
    """Given only where the list spans several."""
    partial: bool = True
