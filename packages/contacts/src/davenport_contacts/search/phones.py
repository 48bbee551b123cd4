"""When two ways of writing a phone number are the same number. No home country is assumed."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Self

MAX_DIGITS = 20

_EXTENSION = re.compile(r"(?<=\d)[\s)]*((?:[;,#]|(?:x|ext|p|w)[.=: ]*\d).*)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Number:
    digits: str
    """As written, without an extension."""
    country: str
    """The calling code, if the number was written with `+` or `00`."""
    national: str
    """The rest, without leading zeros."""
    extension: str = ""

    @classmethod
    def read(cls, text: str) -> Self:
        main, *after = _EXTENSION.split(unicodedata.normalize("NFKC", text))
        marks, extension = re.findall(r"[+\d]", main), re.sub(r"\D", "", "".join(after))
        digits = "".join(str(int(mark)) for mark in marks if mark != "+")[:MAX_DIGITS]
        if marks[:1] == ["+"] or digits.startswith("00"):
            rest = digits.removeprefix("00")
            for size in (1, 2, 3):
                if rest[size:] and rest[0] != "0" and _trunk(rest[:size]) is not None:
                    return cls(digits, rest[:size], rest[size:].lstrip("0"), extension)
        return cls(digits, "", digits.lstrip("0"), extension)

    @property
    def dialled(self) -> set[str]:
        """What `national` would be, had someone written this number without `+` or `00`."""
        if self.country:
            # At home, with the calling code but no plus, and from North America.
            starts = ("", _trunk(self.country), self.country, f"11{self.country}")
            return {f"{start}{self.national}" for start in starts}
        # North America's 1 and Russia's 8 come before ten digits, and are often left out.
        if len(self.national) == 11 and self.national[0] in "18":
            return {self.national, self.national[1:]}
        return {self.national}

    def is_same(self, other: Number) -> bool:
        if self.country and other.country:
            return (self.country, self.national) == (other.country, other.national)
        return bool(self.national) and (
            self.national in other.dialled or other.national in self.dialled
        )


@cache
def _trunk(country: str) -> str | None:
    """What is dialled before a national number, without zeros. None if there is no such code."""
    import phonenumbers  # Most searches are for a name, and should not wait for this.

    if int(country) not in phonenumbers.COUNTRY_CODE_TO_REGION_CODE:
        return None
    region = phonenumbers.region_code_for_country_code(int(country))
    return (phonenumbers.ndd_prefix_for_region(region, True) or "").lstrip("0")
