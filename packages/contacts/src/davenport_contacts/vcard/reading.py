"""From a card's lines to a Contact. A line that makes no sense costs only itself."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from urllib.parse import unquote

from davenport import counted
from davenport_contacts.model import Address, Contact, Day, Detail, Name, Property
from davenport_contacts.vcard.days import read_day
from davenport_contacts.vcard.groups import APPLE, STANDARD, conventions_of
from davenport_contacts.vcard.photos import read_photo
from davenport_contacts.vcard.properties import (
    LABEL,
    MESSENGERS,
    android_nicknames,
    anniversary_lines,
    labels_of,
)
from davenport_dav.components import Component
from davenport_dav.lines import Line

SHORT_TEXT = 300

_RELATIONS = ("RELATED", "X-ABRELATEDNAMES")
_PHONETIC = ("X-PHONETIC-FIRST-NAME", "X-PHONETIC-MIDDLE-NAME", "X-PHONETIC-LAST-NAME")
_SHOWN = {"FN", "N", "NICKNAME", "ORG", "TITLE", "ROLE", "EMAIL", "TEL", "ADR", "URL", "NOTE"}
_SHOWN |= {"CATEGORIES", "PHOTO", "UID", LABEL, *MESSENGERS, *_RELATIONS, *_PHONETIC}
# What programs write for themselves.
_BOOKKEEPING = re.compile(
    r"VERSION|PRODID|REV|CLASS|PROFILE|MAILER|CLIENTPIDMAP|X-AB(UID|ADR|SHOWAS)|X-MS-OL-.*"
    rf"|X-MS-CARDPICTURE|X-IMAGE(HASH|TYPE)|X-.*ETAG|{APPLE.kind}|{APPLE.member}|{STANDARD.member}"
)
_SCHEMES = {"EMAIL": "mailto:", "TEL": "tel:"}
SILENT_TYPES = ("pref", "internet")


def read_contact(card: Component) -> Contact:
    """The whole card."""
    labels = labels_of(card)
    anniversaries = anniversary_lines(card)
    days = [line for line in card.lines("BDAY") + anniversaries if read_day(line)]
    return replace(
        read_searchable(card),
        addresses=_addresses(card.lines("ADR"), labels),
        urls=_details(card.lines("URL"), labels),
        instant_messaging=_details(card.lines(*MESSENGERS), labels),
        related=_details(card.lines(*_RELATIONS), labels),
        anniversary=_first_day(anniversaries),
        photo=read_photo(card)[0],
        other=list(_other(card, {*days, *android_nicknames(card)}, labels)),
    )


def read_searchable(card: Component) -> Contact:
    """Just what lists and searches need."""
    labels = labels_of(card)
    organization, *units = [unit.strip() for unit in _fields(card.line("ORG"))] or [""]
    nicknames = [nickname for line in card.lines("NICKNAME") for nickname in line.items]
    categories = (item.strip() for line in card.lines("CATEGORIES") for item in line.items)
    contact = Contact(
        formatted_name=next(filter(None, _texts(card, "FN")), ""),
        group=bool(conventions_of(card)),
        name=_name(card.line("N")),
        phonetic_name=_phonetic_name(card),
        nickname=_joined(nicknames + [line.fields[1] for line in android_nicknames(card)]),
        organization=organization,
        department=", ".join(filter(None, units)),
        title=_joined(_texts(card, "TITLE")),
        role=_joined(_texts(card, "ROLE")),
        emails=_details(card.lines("EMAIL"), labels),
        phones=_details(card.lines("TEL"), labels),
        birthday=_first_day(card.lines("BDAY")),
        categories=list(dict.fromkeys(filter(None, categories))),
        note=_joined(_texts(card, "NOTE"), "\n"),
        uid=card.text("UID").strip(),
    )
    return contact if contact.formatted_name else replace(contact, formatted_name=name_for(contact))


def name_for(contact: Contact) -> str:
    """What to call a contact that has no formatted name."""
    name = contact.name or Name()
    parts = (name.prefix, name.given, name.additional, name.family, name.suffix)
    details = (detail.value for detail in (*contact.emails, *contact.phones))
    return (
        " ".join(filter(None, parts))
        or contact.nickname
        or contact.organization
        or next(details, "")
    )


def value_of(line: Line) -> str:
    """A detail as people write it, without the `tel:` or `mailto:` of a URI."""
    text = line.text.strip()
    scheme = _SCHEMES.get(line.name)
    return unquote(text[len(scheme) :]) if scheme and text.lower().startswith(scheme) else text


def types_of(line: Line) -> list[str]:
    types = [kind for kind in line.types if kind not in SILENT_TYPES]
    if line.name in MESSENGERS:
        service = line.param("X-SERVICE-TYPE") or line.name.removeprefix("IMPP").removeprefix("X-")
        types += [service.lower()] if service and service.lower() not in types else []
    return types


def address_parts(line: Line) -> list[str]:
    return [part.strip() for part in [*line.fields, *[""] * 7][:7]]


def shortened(text: str) -> str:
    return text if len(text) <= SHORT_TEXT else text[:SHORT_TEXT] + "…"


def _texts(card: Component, name: str) -> list[str]:
    return [line.text.strip() for line in card.lines(name)]


def _fields(line: Line | None) -> list[str]:
    return line.fields if line else []


def _joined(texts: Iterable[str], separator: str = ", ") -> str:
    return separator.join(dict.fromkeys(filter(None, map(str.strip, texts))))


def _name(line: Line | None) -> Name | None:
    fields = line.structured[:5] if line else []
    parts = [" ".join(" ".join(items).split()) for items in fields]
    return Name(*parts) if any(parts) else None


def _phonetic_name(card: Component) -> str:
    # Japanese phones keep the reading in SOUND, with the fields of N.
    readings = [line for line in card.lines("SOUND") if "x-irmc-n" in line.types]
    parts = (part for line in card.lines(*_PHONETIC) or readings for part in line.fields)
    return _joined(parts, " ")


def _first_day(lines: Sequence[Line]) -> Day | None:
    return next(filter(None, map(read_day, lines)), None)


def _preferred(lines: Sequence[Line]) -> list[Line]:
    """vCard 4 ranks from 1 down; the versions before it only mark."""

    def rank(line: Line) -> str:
        return (line.param("PREF") or ("1" if "pref" in line.types else "")).zfill(3)

    ranks = [rank(line) for line in lines]
    best = min((each for each in ranks if each != "000"), default=None)
    return [line for line, each in zip(lines, ranks, strict=True) if each == best]


def _details(lines: Sequence[Line], labels: Mapping[str, str]) -> list[Detail]:
    preferred = set(_preferred(lines))
    return [
        Detail(value, types_of(line), labels.get(line.group, ""), line in preferred)
        for line in lines
        if (value := value_of(line))
    ]


def _addresses(lines: Sequence[Line], labels: Mapping[str, str]) -> list[Address]:
    preferred = set(_preferred(lines))
    addresses = []
    for line in lines:
        po_box, extended, street, *place = parts = address_parts(line)
        if not any(parts):  # vCard 4 may give only the text for an envelope.
            street = (line.param("LABEL") or "").replace("\\n", "\n").strip()
        if street or any(parts):
            locality, region, postal_code, country = place
            address = Address(po_box, extended, street, locality, region, postal_code, country)
            label = labels.get(line.group, "")
            addresses.append(
                replace(address, types=types_of(line), label=label, preferred=line in preferred)
            )
    return addresses


def _other(card: Component, shown: set[Line], labels: Mapping[str, str]) -> Iterator[Property]:
    has_address = any(any(address_parts(line)) for line in card.lines("ADR"))
    for line in card.lines():
        if line.name in _SHOWN or line in shown or _BOOKKEEPING.fullmatch(line.name):
            continue
        if line.name == "LABEL" and has_address:
            continue
        content = line.binary
        text = f"({counted(len(content), 'byte')})" if content else line.text.strip()
        if text.strip(";"):
            yield Property(line.name, shortened(text), labels.get(line.group, ""))
