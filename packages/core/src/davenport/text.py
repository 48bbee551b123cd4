"""Text as people search it, count it and page through it."""

import re
import unicodedata
from dataclasses import dataclass

from davenport.errors import InvalidInput

PAGE_CHARACTERS = 10_000

_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\ufeff]+")
# Letters whose stroke or ligature Unicode does not decompose.
_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
_STROKED = re.compile(f"[{''.join(_LETTERS)}]")


def fold(text: str) -> str:
    """The form in which text is compared: without case, accents and zero-width characters."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    # Composing again keeps Hangul syllables and voiced kana whole.
    return unicodedata.normalize("NFC", _STROKED.sub(lambda found: _LETTERS[found[0]], bare))


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 contact`, `2 contacts`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


@dataclass(frozen=True)
class Excerpt:
    text: str
    next_offset: int | None


def excerpt(text: str, offset: int = 0, size: int = PAGE_CHARACTERS) -> Excerpt:
    """One page of a long text, ending at a line or word where one is near."""
    if not 0 <= offset <= len(text):
        raise InvalidInput(f"offset must be between 0 and {len(text)}, the length of the text.")
    end = offset + size
    if end >= len(text):
        return Excerpt(text[offset:], None)
    earliest = end - size // 10
    end = text.rfind("\n", earliest, end) + 1 or text.rfind(" ", earliest, end) + 1 or end
    return Excerpt(text[offset:end], end)
