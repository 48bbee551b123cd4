"""A query's words: for BM25, and for the snippet that shows them."""

import re
from collections.abc import Sequence
from itertools import islice

from davenport import fold
from davenport_mail.mime import snippet

MAX_TERMS = 24
SNIPPET = 160

_STOP = frozenset(
    """a about after all also am an and any are as at be been before but by can could did do does
    for from had has have he her him his how i if in into is it its me my no not of on or our out
    s she so some someone something t than that the their them then there these they this those to
    up us was we were what when where which who whom why will with would you your""".split()  # noqa: SIM905
)
# These scripts put no spaces between words, so each character is indexed as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_CHARACTER = re.compile(f"([{_UNSPACED}])")
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_STEM = 5
_LEAD = 30
_MATCHES_WEIGHED = 50


def indexable(text: str) -> str:
    return text if text.isascii() else _CHARACTER.sub(r" \1 ", fold(text))


def terms_of(query: str) -> list[str]:
    """Without stop words, unless that leaves nothing. Unspaced text gives overlapping pairs."""
    words: list[str] = []
    for run, word in _WORD.findall(fold(query)):
        words += [word] if word else [run[at : at + 2] for at in range(max(1, len(run) - 1))]
    return list(dict.fromkeys([word for word in words if word not in _STOP] or words))[:MAX_TERMS]


def phrase(term: str) -> str:
    """For FTS5. A term holds no quote."""
    return f'"{indexable(term)}"'


def share_found(terms: Sequence[str], text: str) -> float:
    folded = fold(text)
    return sum(term[:_STEM] in folded for term in terms) / max(1, len(terms))


def best_snippet(terms: Sequence[str], body: str) -> str:
    """The stretch that holds most of the terms, or else how the message starts."""
    text = " ".join(body.split())
    stems = "|".join(rf"(?<![a-z]){re.escape(term[:_STEM])}" for term in terms)
    matches = islice(re.finditer(stems or "$^", text, re.IGNORECASE), _MATCHES_WEIGHED)
    found = [(match.start(), match[0].lower()) for match in matches]

    def variety(start: int) -> int:
        return len({stem for at, stem in found if start <= at < start + SNIPPET - 2 * _LEAD})

    start = max((at for at, _ in found), key=variety, default=0)
    if start < 2 * _LEAD:
        return snippet(body, SNIPPET)
    start = text.find(" ", start - _LEAD, start) + 1 or start
    return f"…{text[start : start + SNIPPET].rstrip()}{'…' * (start + SNIPPET < len(text))}"
