"""Edits to a group card, in the convention that it is written in."""

from collections.abc import Collection, Sequence

from davenport_contacts.vcard.draft import Draft
from davenport_contacts.vcard.editing import set_formatted_name
from davenport_contacts.vcard.groups import (
    CONVENTIONS,
    Convention,
    conventions_of,
    members_of,
    plain_uid,
    reference_to,
)
from davenport_contacts.vcard.whole import blank
from davenport_dav.components import Component
from davenport_dav.lines import Line, escape


def blank_group(convention: Convention) -> Component:
    return blank(convention.version).add(Line.new(convention.kind, "group"))


def edit_group(
    card: Component,
    *,
    name: str = "",
    note: str | None = None,
    add: Sequence[str] = (),
    remove: Collection[str] = (),
) -> Component:
    """`add` and `remove` hold UIDs or references. A note of "" removes it."""
    draft = Draft(card)
    if name and name != card.text("FN"):
        set_formatted_name(draft, name)
        if line := card.line("N"):  # Apple's programs show this one.
            draft.replace(line, line.with_fields({0: name}))
    if note is not None:
        draft.set("NOTE", escape(note))

    leaving = set(map(plain_uid, remove))
    lines = card.lines(*(convention.member for convention in CONVENTIONS))
    draft.remove(*(line for line in lines if plain_uid(line.text) in leaving))
    present = set(map(plain_uid, members_of(draft.card)))
    joining = {plain_uid(uid): uid for uid in add if plain_uid(uid) not in present}
    for convention in conventions_of(card):
        for uid in joining.values():
            draft.add(Line.new(convention.member, reference_to(uid)))
    return draft.card
