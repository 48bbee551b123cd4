"""Turns what someone typed into full-text expressions, from the best kind of match to the worst.

Every term must match, in any order. Only tokens reach an expression, and none can hold a quote,
so nothing that is typed is ever read as query syntax.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import regex

from davenport import InvalidInput
from davenport_contacts.model import SearchField
from davenport_contacts.search import tokens
from davenport_contacts.search.phones import Number
from davenport_contacts.search.words import RUN, is_unspaced, plain, spellings, words_in

MAX_TERMS = 16
NAMES: Sequence[SearchField] = ("FN", "N", "NICKNAME")
DEFAULT_FIELDS: Sequence[SearchField] = (*NAMES, "EMAIL", "TEL", "ORG")

_SHORTEST_TYPO = 3
_SHORTEST_UNFINISHED_TYPO = 6
_TERM = regex.compile(
    r"""(?:mailto:)?(?P<address>[^\s<>(),;:"@]*@[^\s<>(),;:"]*[^\s<>(),;:".'?!]|[^\s<>(),;:"@]+@)
    | (?:tel:)?(?P<number>[(\[]?[+＋]?[\s(]*\d(?:[\s()\[\]./\p{Pd}−]*\d){2,}+)
      (?:\s*(?:x|;?ext[.=]?)\s*\d+)?(?![\w@]|[\p{Pd}.]\w)
    | (?P<text>[^\s<>(),;]+)""",
    regex.VERBOSE | regex.IGNORECASE,
)


class Fit(IntEnum):
    WHOLE = 0
    """A whole name, address or number."""
    NAME_WORDS = 1
    NAME_STARTS = 2
    WORDS = 3
    STARTS = 4
    NAME_TYPO = 5
    """From here on, matches count only if there is no better one."""
    TYPO = 6
    PART = 7

    @property
    def is_approximate(self) -> bool:
        return self >= Fit.NAME_TYPO


@dataclass(frozen=True)
class _Term:
    """What matches it, ever more loosely. Each includes the one before."""

    exact: str
    start: str
    typo: str
    part: str
    identifies: bool = False


def plan(query: str, fields: Sequence[SearchField] = ()) -> dict[Fit, str]:
    """An expression for each kind of match. Empty if the query holds nothing to look for."""
    fields = fields or DEFAULT_FIELDS
    names = [field for field in fields if field in NAMES]
    terms = list(dict.fromkeys(_terms(regex.sub(r"\p{Cf}", "", query), fields)))
    if len(terms) > MAX_TERMS:
        raise InvalidInput(f"A search takes at most {MAX_TERMS} words. Give the telling ones.")
    if not terms:
        return {}
    exact, start = _all(term.exact for term in terms), _all(term.start for term in terms)
    typo, part = _all(term.typo for term in terms), _all(term.part for term in terms)
    whole = _in(names, _tokens(tokens.whole_names(query)))
    expressions = {
        Fit.WHOLE: _any([whole, exact]) if any(term.identifies for term in terms) else whole,
        Fit.NAME_WORDS: _in(names, exact),
        Fit.NAME_STARTS: _in(names, start),
        Fit.WORDS: exact,
        Fit.STARTS: start,
        Fit.NAME_TYPO: _in(names, typo),
        Fit.TYPO: typo,
        Fit.PART: part,
    }
    return {fit: _in(fields, expression) for fit, expression in expressions.items() if expression}


def _terms(query: str, fields: Sequence[SearchField]) -> Iterator[_Term]:
    for found in _TERM.finditer(query):
        if found["address"] and "EMAIL" in fields:
            yield _address(found["address"])
        elif found["number"]:
            yield _number(found["number"])
        else:
            # The two spellings of a text have the same words, so they pair up.
            joined = regex.sub(r"['’ʼ`´]", "", found[0])
            for word in zip(*map(words_in, spellings(joined)), strict=False):
                yield from _runs(word[0]) if is_unspaced(word[0]) else [_word(word)]


def _word(spelled: Sequence[str]) -> _Term:
    start = _starts(spelled)
    forgiven = [word for word in spelled if len(word) in tokens.FORGIVEN and not word.isdigit()]
    slips = [slip for word in forgiven if len(word) >= _SHORTEST_TYPO for slip in _slips(word)]
    unfinished = _starts(slips) if len(spelled[0]) >= _SHORTEST_UNFINISHED_TYPO else _tokens(slips)
    inside = _starts(tokens.INSIDE + word for word in forgiven)
    return _Term(
        _tokens(spelled), start, _any([start, _tokens(slips)]), _any([start, unfinished, inside])
    )


def _slips(word: str) -> Iterator[str]:
    """Tokens of the words that differ by a wrong, missing, extra or swapped letter."""
    for at in range(len(word) + 1):
        before, after = word[:at], word[at:]
        yield f"{tokens.TYPO}{before}{tokens.BLANK}{after}"
        if after and len(word) > _SHORTEST_TYPO:  # With three letters, a third would be guessed.
            yield f"{tokens.TYPO}{before}{tokens.BLANK}{after[1:]}"
            yield before + after[1:]
        if after[1:]:
            yield before + after[1] + after[0] + after[2:]


def _runs(word: str) -> Iterator[_Term]:
    for at in range(0, len(word), RUN):
        run = [word[at : at + RUN]]
        yield _Term(_tokens(run), _starts(run), _starts(run), _starts(run))


def _address(address: str) -> _Term:
    token = [tokens.address_token(address)]
    # Never loosely: a similar address is somebody else's.
    start = _starts(token)
    return _Term(_tokens(token), start, start, start, identifies=not address.startswith("@"))


def _number(text: str) -> _Term:
    number = Number.read(text)
    same = [tokens.NATIONAL + way for way in number.dialled]
    if number.country:
        same.append(tokens.INTERNATIONAL + number.country + number.national)
        partly = same
    else:
        same.append(tokens.DIALLED + number.national)
        partly = [number.digits]
    if not number.national:
        same = partly = [number.digits]
    # Digits may just as well stand in a name, an address or a note.
    groups = words_in(plain(text))
    as_words = _all(_tokens([group]) for group in groups)
    as_starts = _all([*(_tokens([group]) for group in groups[:-1]), _starts(groups[-1:])])
    start = _any([_tokens(same), _in(["TEL"], _starts(partly)), f"(-TEL : {as_starts})"])
    exact = _any([_tokens(same), f"(-TEL : {as_words})"])
    return _Term(exact, start, start, start, identifies=len(number.national) >= 6)


def _tokens(alternatives: Iterable[str]) -> str:
    return _any(f'"{token}"' for token in alternatives)


def _starts(alternatives: Iterable[str]) -> str:
    return _any(f'"{token}"*' for token in alternatives)


def _any(expressions: Iterable[str]) -> str:
    joined = " OR ".join(dict.fromkeys(filter(None, expressions)))
    return joined and f"({joined})"


def _all(expressions: Iterable[str]) -> str:
    return f"({' AND '.join(expressions)})"


def _in(fields: Sequence[SearchField], expression: str) -> str:
    return f"({{{' '.join(fields)}}} : {expression})" if fields and expression else ""
