"""Cuts text into the words that are compared, the same way for cards and for queries."""

import regex

from davenport_dav.spelling import as_typed, spelled_out

RUN = 6
"""In scripts without spaces, this many characters are compared at a time."""

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"[{_UNSPACED}]+|[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+|\p{{So}}", regex.VERSION1
)
_STARTS_UNSPACED = regex.compile(rf"[{_UNSPACED}]")
# Direction marks, variation selectors, and the vowel points that Hebrew and Arabic may leave out.
_OPTIONAL = regex.compile(
    r"[\p{Cf}\p{Variation_Selector}[\p{Mn}&&[\u0590-\u06ff]]]+", regex.VERSION1
)
_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}


def plain(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _OPTIONAL.sub("", as_typed(text)).translate(_HIRAGANA)


def spellings(text: str) -> list[str]:
    """The text in plain form, and with umlauts spelled out if it has any: muller, mueller."""
    if text.isascii():
        return [text.lower()]
    return list(dict.fromkeys([plain(text), plain(spelled_out(text))]))


def words_in(text: str) -> list[str]:
    """The words of text that is already plain."""
    return [text] if text.isascii() and text.isalnum() else _WORD.findall(text)


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(_STARTS_UNSPACED.match(word))
