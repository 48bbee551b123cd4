"""Find the named injection shapes, in time that is linear and nearly free for ordinary text.

All of a result's strings are scanned as one. A phrase's pattern is compiled and tried only where
one of its lead words stands, and every pattern is bounded.
"""

import re
import unicodedata
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, compress, count

from davenport.untrusted.shapes import DENIABLE, DENIAL, LOOKALIKES, PHRASES, SYMBOLS

_BETWEEN_STRINGS = "\0\n"  # Cleaned text has no NUL, and no gap spans one.
_GAP = r"""[\s,:*"`()>/-]{1,12}"""
_WORD = r"\w{1,40}+(?:[.@]\w{1,40}+){0,4}"
_ONLY_LETTERS = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256))
# What folding to ASCII would otherwise lose. The angle is how `clean` respells a forged fence.
_STAND_INS = {"‹": "<", "—": " ", "–": " ", "“": '"', "”": '"'}


def scan(texts: Sequence[str]) -> list[tuple[str, int]]:
    """Each shape found in cleaned texts, with the index of the text, in the order of the texts."""
    joined = _BETWEEN_STRINGS.join(["", *texts, ""])
    folded = _fold(joined)
    found = _locate([*_phrases(folded), *_symbols(folded)], folded)
    if not joined.isascii() and (mixed := list(_mixed_scripts(joined))):
        found |= _locate(mixed, joined.encode("ascii", "replace"))
    return sorted(found, key=lambda hit: hit[::-1])


def _fold(text: str) -> bytes:
    if not text.isascii():
        for character, stand_in in _STAND_INS.items():
            text = text.replace(character, stand_in)
        text = unicodedata.normalize("NFKD", text)
    return text.encode("ascii", "ignore").lower().replace(b"'", b"")


def _locate(hits: list[tuple[str, int]], joined: bytes) -> set[tuple[str, int]]:
    if not hits:
        return set()
    starts = list(accumulate(len(text) + 1 for text in joined.split(b"\0")))
    return {(shape, bisect(starts, position) - 1) for shape, position in hits}


def _phrases(folded: bytes) -> Iterator[tuple[str, int]]:
    words = folded.translate(_ONLY_LETTERS).split(b" ")
    leads = _leads()
    letters_so_far = list(accumulate(map(len, words)))
    for index in compress(count(), map(leads.__contains__, words)):
        end = letters_so_far[index] + index  # One byte parts each word from the next.
        for shape, rest in leads[words[index]]:
            if _phrase(rest).match(folded, end) and not (
                shape in DENIABLE and _is_denied(folded, end - len(words[index]))
            ):
                yield shape, end - 1


def _is_denied(folded: bytes, start: int) -> bool:
    return re.search(DENIAL.encode(), folded[max(start - 60, 0) : start]) is not None


def _symbols(folded: bytes) -> Iterator[tuple[str, int]]:
    for shape, patterns in SYMBOLS.items():
        for first, pattern in patterns.items():
            if first.encode() in folded:
                yield from ((shape, hit.start()) for hit in re.finditer(pattern.encode(), folded))


def _mixed_scripts(text: str) -> Iterator[tuple[str, int]]:
    if re.search(f"[{LOOKALIKES}]", text):
        for hit in re.finditer(f"[A-Za-z](?:(?=[{LOOKALIKES}])|(?<=[{LOOKALIKES}].))", text):
            yield "mixed-script", hit.start()


@cache
def _leads() -> dict[bytes, list[tuple[str, str]]]:
    leads = defaultdict(list)
    for shape, phrases in PHRASES.items():
        for phrase in phrases:
            for lead in phrase.leads.split():
                leads[lead.encode()].append((shape, phrase.rest))
    return dict(leads)


@cache
def _phrase(rest: str) -> re.Pattern[bytes]:
    pattern = rest.replace("~", f"(?:{_WORD} ){{0,6}}?").replace(r"\w+", r"\w{1,40}")
    return re.compile(rf"(?:{pattern.replace(' ', f'(?:{_GAP}+)')})(?![a-z])".encode())
