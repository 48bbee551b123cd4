"""The tokens that a contact is filed under, field by field.

All the work of matching is done here, once per revision, so that any query is a few look-ups in
the full-text index. A word is its own token; every other kind starts with a mark:

    muller  mueller     a word, in each spelling
    =annamuller         a whole name
    ~m_ller             a word with one letter blanked, for typos
    -uller              the end of a word, for a match inside it
    @anna@example.org   an address, and @@example.org its domain
    +49301234567        a number that was written with its calling code ...
    #301234567          ... and one that was not
    $301234567          a way to dial the number without `+`
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import get_args

from davenport_contacts.model import Contact, Name, SearchField
from davenport_contacts.search.phones import Number
from davenport_contacts.search.words import RUN, is_unspaced, plain, spellings, words_in

FIELDS: tuple[SearchField, ...] = get_args(SearchField)
WHOLE, TYPO, INSIDE, ADDRESS, INTERNATIONAL, NATIONAL, DIALLED, BLANK = MARKS = "=~-@+#$_"
PUNCTUATION = MARKS + "."
"""The ASCII characters, other than letters and digits, that a token may hold."""

SHORTEST_PART = 3
FORGIVEN = range(3, 25)
"""The lengths of word in which a typo or an inner part is found."""

_UNFIT = re.compile(rf"[^0-9a-z\x80-\U0010ffff{re.escape(PUNCTUATION)}]")


def tokens_of(contact: Contact) -> list[str]:
    """One string for each of FIELDS."""
    name = contact.name or Name()
    both_orders = (f"{name.given} {name.family}", f"{name.family} {name.given}")
    parts = f"{name.prefix} {name.additional} {name.suffix} {name.family.replace(' ', '')}"
    addresses = [email.value for email in contact.emails]
    tokens: dict[SearchField, Iterable[str]] = {
        "FN": _names(contact.formatted_name),
        "N": [*_names(*both_orders, contact.phonetic_name), *_words(parts)],
        "NICKNAME": _names(*contact.nickname.split(",")),
        "EMAIL": [*_words(" ".join(addresses)), *_addresses(addresses)],
        "TEL": [token for phone in contact.phones for token in _number(Number.read(phone.value))],
        "ORG": _words(f"{contact.organization} {contact.department}"),
        "TITLE": _words(f"{contact.title} {contact.role}"),
        "NOTE": _words(contact.note, forgiving=False),
        "CATEGORIES": _words(" ".join(contact.categories)),
        "UID": words_in(plain(contact.uid)),
    }
    return [" ".join(dict.fromkeys(tokens[field])) for field in FIELDS]


def whole_names(text: str) -> list[str]:
    joined = ("".join(words_in(spelling)) for spelling in spellings(text))
    return [WHOLE + name for name in joined if name]


def address_token(address: str) -> str:
    return ADDRESS + _UNFIT.sub(BLANK, plain(address))


def _names(*names: str) -> Iterator[str]:
    for name in names:
        yield from _words(name)
        for whole in whole_names(name):
            yield whole
            if is_unspaced(whole[1:]):  # People type 田中太郎 for 田中 太郎.
                yield from _words(whole[1:])


def _words(text: str, *, forgiving: bool = True) -> Iterator[str]:
    for spelling in spellings(text):
        for chunk in spelling.split():
            words = words_in(chunk)
            if 1 < len(words) < 5 and "@" not in chunk:  # O'Brien, Anne-Marie, AT&T
                words.append("".join(words))
            for word in words:
                yield _word(word, forgiving)


@lru_cache(maxsize=4096)
def _word(word: str, forgiving: bool) -> str:
    if is_unspaced(word):
        return " ".join(word[at : at + RUN] for at in range(len(word)))
    if not forgiving or len(word) not in FORGIVEN or word.isdigit():
        return word
    blanked = (f"{TYPO}{word[:at]}{BLANK}{word[at + 1 :]}" for at in range(len(word)))
    ends = (INSIDE + word[at:] for at in range(1, len(word) - SHORTEST_PART + 1))
    return " ".join([word, *blanked, *ends])


def _addresses(addresses: Iterable[str]) -> Iterator[str]:
    for address in addresses:
        yield address_token(address)
        yield address_token("@" + address.rpartition("@")[2])


def _number(number: Number) -> Iterator[str]:
    if not number.national:
        return
    digits = number.country + number.national if number.country else number.digits
    yield from (digits[at:] for at in range(len(digits) - SHORTEST_PART + 1))
    yield "0" + number.national
    yield INTERNATIONAL + digits if number.country else NATIONAL + number.national
    yield from (DIALLED + way for way in number.dialled)
