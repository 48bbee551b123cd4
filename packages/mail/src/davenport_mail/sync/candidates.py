"""Asks the server which of the messages missing from the mirror may meet the criteria.

Its answer only chooses what to load. Whether a message matches is always decided by the mirror,
so a server that ignores a criterion costs time and never gives a wrong hit.
"""

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta, tzinfo

from davenport import fold, instant
from davenport_mail.criteria import Criteria
from davenport_mail.folders import Folder
from davenport_mail.imap.commands import Argument, Atom
from davenport_mail.imap.reader import Reader
from davenport_mail.imap.visits import Search, Visit

Candidates = Mapping[Folder, Sequence[int]]
"""Each folder's UIDs, highest first."""

# SEARCH compares the day as the sender wrote it, which may be up to 26 hours from ours.
_MARGIN = timedelta(days=2)
_UNDATED = Atom("NOT SENTSINCE 2-Jan-1970")
_KEYS = {"text": ["TEXT"], "from": ["FROM"], "to": ["TO", "CC", "BCC"], "subject": ["SUBJECT"]}
_ASCII_RUN = re.compile(r"[ -~]{2,}")
_WORD = re.compile(r"[^\s<>\"]+")


async def narrow(
    server: Reader, candidates: Candidates, criteria: Criteria, zone: tzinfo
) -> tuple[Candidates, bool]:
    """Those that the server picks, and whether it understood the whole question."""
    narrowed = {folder: uids for folder, uids in candidates.items() if uids}
    facts = list(_fact_keys(criteria, zone))
    # Exchange searches only for ASCII, and 163 fails on FROM.
    questions = [(*facts, *_word_keys(criteria, ascii_only=only)) for only in (False, True)]
    unanswered, understood = list(narrowed), True
    for keys in dict.fromkeys([*questions, tuple(facts)]):
        visits = await server.visit([Visit(folder.wire, [Search(keys)]) for folder in unanswered])
        for folder, visited in zip(list(unanswered), visits, strict=True):
            if visited.ok and visited.status.uidvalidity == folder.uidvalidity:
                found = await asyncio.to_thread(getattr, visited, "found")
                narrowed[folder] = list(filter(found.__contains__, narrowed[folder]))
                unanswered.remove(folder)
        understood = understood and not unanswered
    return narrowed, understood


def _fact_keys(criteria: Criteria, zone: tzinfo) -> Iterator[Argument]:
    yield Atom("UNDELETED")
    if criteria.unread is not None:
        yield Atom("UNSEEN" if criteria.unread else "SEEN")
    if criteria.flagged is not None:
        yield Atom("FLAGGED" if criteria.flagged else "UNFLAGGED")
    if criteria.since:
        yield from _dated("SINCE", instant(criteria.since, zone).date() - _MARGIN)
    if criteria.before:
        yield from _dated("BEFORE", instant(criteria.before, zone).date() + _MARGIN)


def _dated(relation: str, day: date) -> Iterator[Argument]:
    """By the Date header or, for a message without one, by its arrival."""
    if day.year >= 1970 or relation == "BEFORE":
        yield from (Atom(f"OR SENT{relation}"), day, (Atom(relation), day, _UNDATED))


def _word_keys(criteria: Criteria, *, ascii_only: bool) -> Iterator[Argument]:
    """Word by word, since the server sees the markup and line ends that may lie between them."""
    for field, words in criteria.words.items():
        pattern = _ASCII_RUN if ascii_only else _WORD
        for word in [w for run in pattern.findall(words) for w in _WORD.findall(run)][:8]:
            spellings = dict.fromkeys([word.lower(), fold(word) or word])
            options = [(Atom(key), spelling) for key in _KEYS[field] for spelling in spellings]
            yield from [Atom("OR")] * (len(options) - 1)
            yield from (argument for option in options for argument in option)
