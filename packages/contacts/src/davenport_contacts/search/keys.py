"""The facts by which two cards are recognised as one person's."""

from collections.abc import Iterator
from typing import Literal

from davenport_contacts.model import Contact
from davenport_contacts.search.phones import Number
from davenport_contacts.search.words import spellings, words_in
from davenport_contacts.vcard.groups import plain_uid

Kind = Literal["uid", "email", "name", "phone"]
Key = tuple[Kind, str]

_SHORTEST_PHONE = 6
# Enough to tell numbers apart, and it leaves out a trunk prefix that is not a zero.
_PHONE_DIGITS = 10


def keys_of(contact: Contact) -> set[Key]:
    return {key for key in _keys(contact) if key[1]}


def _keys(contact: Contact) -> Iterator[Key]:
    yield "uid", plain_uid(contact.uid)
    if contact.group:
        return
    names = [contact.formatted_name]
    if contact.name and contact.name.given and contact.name.family:
        names.append(f"{contact.name.given} {contact.name.family}")
    for name in names:
        for spelling in spellings(name):
            yield "name", " ".join(sorted(words_in(spelling)))
    for email in contact.emails:
        yield "email", email.value.lower()
    for phone in contact.phones:
        if len(national := Number.read(phone.value).national) >= _SHORTEST_PHONE:
            yield "phone", national[-_PHONE_DIGITS:]
