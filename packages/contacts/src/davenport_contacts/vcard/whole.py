"""Cards as a whole: a blank one, one that a call gives as text, and one as text to hand out."""

import re
import textwrap
from uuid import uuid4

from davenport import InvalidInput
from davenport_contacts.vcard.draft import Draft
from davenport_contacts.vcard.editing import set_formatted_name
from davenport_contacts.vcard.groups import conventions_of
from davenport_dav.components import Component, parse
from davenport_dav.lines import Line

_VERSIONS = ("2.1", "3.0", "4.0")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def blank(version: str = "3.0") -> Component:
    """Version 3.0 by default: it is the one that every CardDAV server must take (RFC 6352 5.1)."""
    values = {"VERSION": version, "UID": str(uuid4()), "FN": "", "N": ";;;;"}
    return Component.new("VCARD", *(Line.new(name, value) for name, value in values.items()))


def from_text(text: str, *, replacing: Component | None = None) -> Component:
    """The one contact in `text`, with what a server requires of it. A replacement keeps the UID."""
    draft = Draft(_only_card(text))
    if conventions_of(draft.card):
        raise InvalidInput("raw_vcard holds a group. Groups have tools of their own.")
    if draft.version not in _VERSIONS:
        raise InvalidInput(f"raw_vcard's VERSION must be one of {', '.join(_VERSIONS)}.")
    if not draft.card.line("VERSION"):
        version = Line.new("VERSION", draft.version)
        draft.card = Component.new("VCARD", version, *draft.card.children)
    kept = replacing.value("UID") if replacing else ""
    draft.set("UID", kept or draft.card.value("UID") or str(uuid4()))
    if not draft.card.text("FN").strip():
        set_formatted_name(draft)
    return draft.card


def as_text(data: bytes) -> str:
    """The card exactly, except that a line in another charset is written again in UTF-8."""
    file = parse(data)
    for card in file.walk():
        for line in card.lines():
            if line.raw.decode(errors="ignore").encode() != line.raw:
                file = file.replace(line, line.with_value(line.value))
    return bytes(file).decode(errors="replace")


def _only_card(text: str) -> Component:
    rows = re.split(r"\r*\n|\r", _CONTROL.sub("", text).lstrip("\ufeff"))
    tidy = textwrap.dedent("\n".join(rows)).strip().replace("\n", "\r\n") + "\r\n"
    try:
        file = parse(tidy.encode())
    except ValueError as error:
        raise InvalidInput(f"raw_vcard cannot be read. {error}") from None
    card = file.component("VCARD")
    if not (card and card.end) or len(file.children) > 1:
        raise InvalidInput("raw_vcard must be exactly one card, from BEGIN:VCARD to END:VCARD.")
    for child in card.children:
        if not child.name:
            row = bytes(child).decode().strip()[:60]
            raise InvalidInput(f"raw_vcard has a line that is not NAME:value: {row!r}.")
        # The text is Unicode by now, whatever charset its file had.
        if isinstance(child, Line) and child.param("CHARSET") and not child.raw.isascii():
            card = card.replace(child, child.with_param("CHARSET", "UTF-8"))
    return card
