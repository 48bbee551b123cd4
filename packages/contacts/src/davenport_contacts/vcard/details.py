"""Edits to the properties that a card may have many of: emails, phones, URLs and addresses.

An entry that is on the card already keeps its line, and so its label, rank and parameters.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from davenport import InvalidInput
from davenport_contacts.fields import NewAddress, NewDetail
from davenport_contacts.search.phones import Number
from davenport_contacts.vcard.draft import Draft
from davenport_contacts.vcard.properties import MESSENGERS, labels_of
from davenport_contacts.vcard.reading import SILENT_TYPES, address_parts, types_of, value_of
from davenport_dav.lines import Line, escape

_TYPES = re.compile(r"[a-z0-9-]+(?:, ?[a-z0-9-]+)*")
_SYNONYMS = {"mobile": "cell"}


def _same_phone(one: str, other: str) -> bool:
    first, second = Number.read(one), Number.read(other)
    return one == other or (first.is_same(second) and first.extension == second.extension)


@dataclass(frozen=True)
class Kind:
    noun: str
    properties: Sequence[str]
    """New entries are written as the first."""
    form: str
    is_same: Callable[[str, str], bool] = str.__eq__
    is_uri: bool = False

    def written(self, value: str) -> str:
        if (self.is_uri and not value.isprintable()) or not re.fullmatch(self.form, value):
            raise InvalidInput(
                f"{value!r} is not {self.noun}. Each entry takes just one, by itself."
            )
        return value.replace("\\", "%5C") if self.is_uri else escape(value)


EMAILS = Kind(
    "an email address", ["EMAIL"], r"[^\s@<>:]+@[^\s@<>,;]+", lambda a, b: a.lower() == b.lower()
)
PHONES = Kind("a phone number", ["TEL"], r"\D*\d.*", _same_phone)
URLS = Kind("a URL", ["URL"], r"\S+", is_uri=True)
MESSAGING = Kind("a messaging address", MESSENGERS, r".+", is_uri=True)


def set_details(draft: Draft, kind: Kind, wanted: Sequence[NewDetail]) -> None:
    draft.remove(*_put(draft, kind, wanted, respell=True))


def add_details(draft: Draft, kind: Kind, wanted: Sequence[NewDetail]) -> None:
    _put(draft, kind, wanted, respell=False)


def remove_details(draft: Draft, kind: Kind, values: Sequence[str]) -> None:
    lines = draft.card.lines(*kind.properties)
    for value in values:
        exactly = [line for line in lines if value_of(line) == value]
        if not (
            found := exactly or [line for line in lines if kind.is_same(value_of(line), value)]
        ):
            raise InvalidInput(f"{value!r} is not on the card, so it cannot be removed.")
        draft.remove(*found)


def set_addresses(draft: Draft, wanted: Sequence[NewAddress]) -> None:
    spare = draft.card.lines("ADR")
    for address in dict.fromkeys(wanted):
        if not any(address.parts):
            raise InvalidInput("An address needs at least one part besides its type.")
        same = [line for line in spare if address_parts(line) == address.parts]
        if not same:
            draft.add(*_typed(draft, Line.of_fields("ADR", address.parts), address.type))
            continue
        line = max(same, key=lambda line: _is_of_type(draft, line, address.type))
        spare.remove(line)
        _rewrite(draft, line, line, address.type)
    # Before vCard 4, LABEL repeats the address of its type as the text for an envelope.
    gone = [set(types_of(line)) for line in spare]
    envelopes = draft.card.lines("LABEL")
    draft.remove(*spare, *(each for each in envelopes if not wanted or set(types_of(each)) in gone))


def _put(draft: Draft, kind: Kind, wanted: Sequence[NewDetail], *, respell: bool) -> list[Line]:
    """Bring each wanted entry onto the card, and return the lines that none of them claimed."""
    spare = draft.card.lines(*kind.properties)
    pending = list(dict.fromkeys(wanted))
    # One number may stand twice, as work and as fax, so the closest fits are paired off first.
    fits: list[Callable[[Line, NewDetail], bool]] = [
        lambda line, new: value_of(line) == new.value and _is_of_type(draft, line, new.type),
        lambda line, new: kind.is_same(value_of(line), new.value),
    ]
    for fit in fits:
        for new in list(pending):
            if line := next((line for line in spare if fit(line, new)), None):
                spare.remove(line)
                pending.remove(new)
                differs = respell and value_of(line) != new.value
                written = line.with_value(kind.written(new.value)) if differs else line
                _rewrite(draft, line, written.with_param("VALUE") if differs else line, new.type)
    for new in pending:
        draft.add(*_typed(draft, Line.new(kind.properties[0], kind.written(new.value)), new.type))
    return spare


def _rewrite(draft: Draft, old: Line, new: Line, type: str) -> None:
    if not _is_of_type(draft, old, type):
        draft.unlabel(old)
        draft.replace(old, *_typed(draft, new, type))
    elif new is not old:
        draft.replace(old, new)


def _words(type: str) -> list[str]:
    """The TYPE values that a type stands for. None if it can only be written as a label."""
    words = type.lower().replace(" ", "").split(",") if _TYPES.fullmatch(type.lower()) else []
    return [_SYNONYMS.get(word, word) for word in words]


def _is_of_type(draft: Draft, line: Line, type: str) -> bool:
    if not type or labels_of(draft.card).get(line.group, "").lower() == type.lower():
        return True
    has = {*line.types, *types_of(line)}
    return type.lower() in has or set() < set(_words(type)) <= has


def _typed(draft: Draft, line: Line, type: str) -> tuple[Line, str]:
    """The line with this type, and the label that it needs."""
    words = _words(type)
    types = dict.fromkeys([*words, *(word for word in line.types if word in SILENT_TYPES)])
    spelled = types if draft.version == "4.0" else map(str.upper, types)
    return line.with_param("TYPE", *spelled), "" if words else type
