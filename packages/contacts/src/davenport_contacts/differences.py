"""Two versions of a card, field by field, for the person who is asked to approve a change."""

from dataclasses import astuple, fields

from davenport import Difference, counted
from davenport_contacts.model import Address, Contact, Detail, Name, Photo, Property
from davenport_contacts.vcard.reading import read_contact
from davenport_dav import previews
from davenport_dav.components import Component

_HIDDEN = ("id", "uid", "group", "address_book")


def differences(before: Component | None, after: Component | None) -> list[Difference]:
    return previews.differences(_texts(before), _texts(after))


def _texts(card: Component | None) -> previews.Facts:
    if card is None:
        return {}
    contact = read_contact(card)
    names = (field.name for field in fields(Contact) if field.name not in _HIDDEN)
    return {name: _text(getattr(contact, name)) for name in names}


def _text(value: object) -> str:
    match value:
        case list() | tuple():
            return "\n".join(map(_text, value))
        case Name():
            parts = zip(fields(value), astuple(value), strict=True)
            return "\n".join(f"{field.name}: {part}" for field, part in parts if part)
        case Detail():
            return value.value + _remarks(value)
        case Address():
            return ", ".join(filter(None, astuple(value)[:7])) + _remarks(value)
        case Photo():
            return value.url or (counted(value.bytes, "byte") if value.bytes else value.kind)
        case Property():
            return f"{value.label or value.name}: {value.value}"
    return str(value or "")


def _remarks(detail: Detail | Address) -> str:
    remarks = [detail.label, *detail.types, "preferred" if detail.preferred else ""]
    return f" ({', '.join(filter(None, remarks))})" if any(remarks) else ""
