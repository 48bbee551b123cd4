"""Ids of entries and occurrences: the item's id, and a suffix that says which part of it."""

import re
from dataclasses import dataclass, replace
from string import ascii_lowercase
from typing import Self

from davenport import NotFound

_ID = re.compile(r"([a-z]+)(\d{0,6})(?:-([b-z][a-z]{0,8}))?")
# Slots count from 1970. Ids count from a day before the first year, which no zone reaches.
_ORIGIN = -62_135_596_800 - 86_400


@dataclass(frozen=True, slots=True)
class Ref:
    item: str
    nth: int = 0
    """Which of the item's entries. Few servers let an item hold more than one."""
    slot: int | None = None

    @classmethod
    def parse(cls, id: str) -> Self:
        if not (found := _ID.fullmatch(id.strip())):
            raise NotFound("No calendar entry has that id. Take one from a listing or a search.")
        number = 0
        for letter in found[3] or "":
            number = number * 26 + ascii_lowercase.index(letter)
        return cls(found[1], int(found[2] or 0), number + _ORIGIN if found[3] else None)

    def at(self, slot: int | None) -> Self:
        return replace(self, slot=slot)

    def __str__(self) -> str:
        # Letters cost fewer tokens than a time, and cannot be mistaken for the start.
        letters, number = "", 0 if self.slot is None else self.slot - _ORIGIN
        while number:
            number, index = divmod(number, 26)
            letters = ascii_lowercase[index] + letters
        return f"{self.item}{self.nth or ''}{letters and '-'}{letters}"
