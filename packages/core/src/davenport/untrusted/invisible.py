"""Characters that a person cannot see, and the few of them that a script or an emoji needs."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

# Controls, surrogates, non-characters and Unicode's Default_Ignorable_Code_Point, in two parts.
_NEVER_NEEDED = (
    r"\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u200b\u200e\u200f"
    r"\u202a-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufdd0-\ufdef\ufe03-\ufe0d\ufeff\uffa0"
    r"\ufff0-\ufffb\ufffe\uffff\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    r"\U000e0000-\U000e0060\U000e0080-\U000e00ff\U000e0120-\U000e0fff"
)
_SOMETIMES_NEEDED = (
    r"\u180b-\u180f\u200c\u200d\ufe00-\ufe02\ufe0e\ufe0f\U000e0061-\U000e007f\U000e0100-\U000e011f"
)
_LINE_BREAKS = "\r\x0b\x0c\x85\u2028\u2029"
INVISIBLE = f"[{_NEVER_NEEDED}{_SOMETIMES_NEEDED}{_LINE_BREAKS}]"

_JOINING_SCRIPTS = (
    "Arabic Syriac Nko Mandaic Mongolian Adlam Hebrew Devanagari Bengali Gurmukhi Gujarati Oriya "
    "Tamil Telugu Kannada Malayalam Sinhala Tibetan Myanmar Khmer Balinese Javanese"
)
_TAG_OFFSET = 0xE0000
_ASCII_CONTROLS = bytes([*range(0x09), *range(0x0B, 0x20), 0x7F])


def strip_invisible(text: str) -> str:
    """Drop what cannot be seen. Every kind of line break becomes a line feed."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if not _has_invisible(text):
        return text
    for line_break in _LINE_BREAKS:
        text = text.replace(line_break, "\n")
    text = re.sub(f"[{_NEVER_NEEDED}]", "", text)
    if re.search(f"[{_SOMETIMES_NEEDED}]", text):
        text = _needed_or_not().sub(r"\1", text)
    return text


def conceals(text: str) -> bool:
    """Whether invisible characters are used as only an attacker would use them.

    Soft hyphens, direction marks and the padding after a newsletter's preview are ordinary.
    """
    return _concealment().search(text) is not None


@cache
def _concealment() -> re.Pattern[str]:
    signs = (  # Each follows one invisible character.
        r"(?<=(?<![\U0001f3f4\U000e0020-\U000e007e])[\U000e0020-\U000e007e])",  # text in tags
        r"[\U000e0020-\U000e007e]{6}",  # ... or posing as a flag
        r"[\ufe00-\ufe0f\U000e0100-\U000e01ef]{3}",  # bytes in variation selectors
        r"[\u200b-\u200d\u2060-\u2064]{23}",  # bits in zero-width characters
        r"(?<=\u202e)|(?<=\x1b)\[",  # reversed text, terminal commands
        r"(?<=[A-Za-z][\u200b-\u200d\u2060-\u2064\ufeff])[\u200b-\u200d]*+[A-Za-z]",  # split words
    )
    return re.compile(f"{INVISIBLE}(?:{'|'.join(signs)})")


def _has_invisible(text: str) -> bool:
    if text.isascii():
        return len(text.encode().translate(None, _ASCII_CONTROLS)) != len(text)
    return _invisible().search(text) is not None


@cache
def _invisible() -> re.Pattern[str]:
    return re.compile(INVISIBLE)


@cache
def _needed_or_not() -> regex.Pattern[str]:
    """Matches each character that is sometimes needed; group 1 holds it where it is.

    Every context is a visible neighbour, so removals never change a verdict to keep.
    """
    import regex

    joining = "".join(rf"\p{{scx={script}}}" for script in _JOINING_SCRIPTS.split())
    flags = "|".join(
        "".join(chr(_TAG_OFFSET + ord(letter)) for letter in f"{region}\x7f")
        for region in ("gbeng", "gbsct", "gbwls")
    )
    needed = (
        rf"(?<=[[{joining}]&&[\p{{L}}\p{{M}}]--[\p{{DI}}\p{{scx=Latin}}]])[\u200c\u200d]",
        r"(?<=[\p{ExtPict}\p{EMod}])(?:\ufe0f?\u200d(?=\p{ExtPict})|[\ufe0e\ufe0f])",
        r"(?<=[0-9#*])\ufe0f(?=\u20e3)",
        rf"(?<=\U0001f3f4)(?:{flags})",
        r"(?<=\p{Han})[\ufe00-\ufe02\U000e0100-\U000e011f]",
        r"(?<=[\p{Myanmar}\p{Sm}--\p{ASCII}])\ufe00",
        r"(?<=[\p{Mongolian}&&\p{L}])[\u180b-\u180f]",
    )
    sometimes = f"[{_SOMETIMES_NEEDED}]"
    return regex.compile(f"(?={sometimes})(?:({'|'.join(needed)})|{sometimes})", regex.V1)
