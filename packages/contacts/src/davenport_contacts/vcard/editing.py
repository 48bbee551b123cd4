"""Applies a call's fields to a card. Only the lines of the fields that it names can change."""

from collections.abc import Collection
from dataclasses import fields as declared

from davenport import InvalidInput
from davenport_contacts.fields import Amendments, Fields
from davenport_contacts.model import Day, Name
from davenport_contacts.vcard import details
from davenport_contacts.vcard.days import day_line, exists, read_day
from davenport_contacts.vcard.draft import Draft
from davenport_contacts.vcard.properties import android_nicknames, anniversary_lines
from davenport_contacts.vcard.reading import name_for, read_searchable
from davenport_dav.components import Component
from davenport_dav.lines import Line, escape, split

_NAME_PARTS = ("family_name", "given_name", "additional_names", "name_prefix", "name_suffix")
_READ_AS = [field.name for field in declared(Name)]
_TEXTS = {"title": "TITLE", "role": "ROLE", "note": "NOTE"}
_DETAILS = {
    "emails": details.EMAILS,
    "phones": details.PHONES,
    "urls": details.URLS,
    "instant_messaging": details.MESSAGING,
}


def named_in(fields: Fields | Amendments) -> set[str]:
    return {each.name for each in declared(fields) if getattr(fields, each.name)}


def edit(
    card: Component, fields: Fields, clear: Collection[str] = (), more: Amendments | None = None
) -> Component:
    named = named_in(fields) | set(clear)
    draft = Draft(card)
    _set_names(draft, fields, named)
    _set_organization(draft, fields, named)
    for name, prop in _TEXTS.items():
        if name in named and getattr(read_searchable(card), name) != getattr(fields, name):
            draft.set(prop, escape(getattr(fields, name)))
    for name, kind in _DETAILS.items():
        if name in named:
            details.set_details(draft, kind, getattr(fields, name))
    if "addresses" in named:
        details.set_addresses(draft, fields.addresses)
    if "birthday" in named:
        _set_day(draft, "BDAY", card.lines("BDAY"), fields.birthday)
    if "anniversary" in named:
        _set_day(draft, "ANNIVERSARY", anniversary_lines(card), fields.anniversary)
    if "categories" in named and read_searchable(card).categories != list(fields.categories):
        draft.set(
            "CATEGORIES", ",".join(map(escape, dict.fromkeys(filter(None, fields.categories))))
        )
    if more:
        _amend(draft, more)
    if "formatted_name" in named:
        set_formatted_name(draft, fields.formatted_name)
    return draft.card


def set_formatted_name(draft: Draft, name: str = "") -> None:
    """Every card needs one, so none means one that is made from the rest of the card."""
    if not (name := name or name_for(read_searchable(draft.card))):
        raise InvalidInput("A contact needs a name, a company, an email address or a phone number.")
    # Further FN lines are the name in other scripts.
    if not (line := draft.card.line("FN")):
        draft.add(Line.of_text("FN", name))
    elif line.text.strip() != name:
        draft.replace(line, line.with_text(name))


def _set_names(draft: Draft, fields: Fields, named: Collection[str]) -> None:
    contact = read_searchable(draft.card)
    parts = {
        position: getattr(fields, name)
        for position, name in enumerate(_NAME_PARTS)
        if name in named and getattr(fields, name) != getattr(contact.name, _READ_AS[position], "")
    }
    if parts:
        line = draft.card.line("N")
        _put(draft, line, (line or Line.new("N", ";;;;")).with_fields(parts))
    if "nickname" in named and fields.nickname != contact.nickname:
        nicknames = filter(None, map(str.strip, fields.nickname.split(",")))
        draft.remove(*android_nicknames(draft.card))
        draft.set("NICKNAME", ",".join(map(escape, nicknames)))


def _set_organization(draft: Draft, fields: Fields, named: Collection[str]) -> None:
    contact, line = read_searchable(draft.card), draft.card.line("ORG")
    written = split(line.value, ";") if line else [""]
    company, *units = written
    if "organization" in named and fields.organization != contact.organization:
        company = escape(fields.organization)
    if "department" in named and fields.department != contact.department:
        units = [escape(fields.department)] if fields.department else []
    if [company, *units] == written:
        return
    if line and not (company or any(units)):
        draft.remove(line)
    else:
        _put(draft, line, (line or Line.new("ORG", "")).with_value(";".join([company, *units])))


def _put(draft: Draft, old: Line | None, new: Line) -> None:
    if old:
        draft.replace(old, new)
    else:
        draft.add(new)


def _set_day(draft: Draft, name: str, lines: list[Line], day: Day | None) -> None:
    if day is None:
        return draft.remove(*lines)
    if not exists(day):
        raise InvalidInput(f"There is no such day as {day}. Leave out the year if it is unknown.")
    if day.year and day.year < 1000:
        raise InvalidInput("Give the year with all four digits.")
    for line in lines:
        if read_day(line) != day:
            draft.replace(line, day_line(line, day, draft.version))
    if not lines:
        # Before vCard 4 an anniversary has no property, and Apple's is the one most widely read.
        apple = name == "ANNIVERSARY" and draft.version != "4.0"
        line = day_line(Line.new("X-ABDATE" if apple else name, ""), day, draft.version)
        draft.add(line, "_$!<Anniversary>!$_" if apple else "")
    return None


def _amend(draft: Draft, more: Amendments) -> None:
    details.remove_details(draft, details.EMAILS, more.remove_emails)
    details.remove_details(draft, details.PHONES, more.remove_phones)
    details.add_details(draft, details.EMAILS, more.add_emails)
    details.add_details(draft, details.PHONES, more.add_phones)
    if more.append_note:
        line = next(reversed(draft.card.lines("NOTE")), None)
        earlier = f"{line.value}\\n" if line and line.text.strip() else ""
        _put(
            draft,
            line,
            (line or Line.new("NOTE", "")).with_value(earlier + escape(more.append_note)),
        )
