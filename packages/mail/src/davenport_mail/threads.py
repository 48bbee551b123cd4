"""A whole conversation, from every folder, with each thing said once."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from davenport import Paging, counted, report_gap
from davenport_mail.contents import FOR_READING, Content, fetch_contents
from davenport_mail.finding import FEW_FOR_WORDS, cover
from davenport_mail.ids import Place, gone
from davenport_mail.imap.commands import Argument, Atom
from davenport_mail.imap.visits import Search, Visit
from davenport_mail.mailbox import Mailbox
from davenport_mail.mirror.messages import count_missing
from davenport_mail.mirror.scope import Scope
from davenport_mail.mirror.threads import MAX_THREAD, Member, member_at, thread_with
from davenport_mail.reading import Shown, View, paged, show
from davenport_mail.results.reading import Thread

_IDS_IN_A_SEARCH = 5


async def read_thread(mail: Mailbox, place: Place, paging: Paging) -> Thread:
    scope = await mail.check(everywhere=True)
    await mail.loader.load([place], texts=False)
    if not (asked := await mail.mirror.read(partial(member_at, scope=scope, place=place))):
        raise gone()
    await _load_linked(mail, scope, asked.ids)
    members = await mail.mirror.read(partial(thread_with, scope=scope, ids=asked.ids))
    if len(members) > MAX_THREAD:
        report_gap(f"A thread is followed for {MAX_THREAD:,} messages, and this one has more.")

    dates = _distinct(asked, members, scope)
    page = paging.cut(dates, key=lambda each: (dates[each], each.uid, each.id))
    contents = await fetch_contents(mail, page.items, FOR_READING)
    if page.items and not contents:
        raise gone()
    held = {member.message_id for member in members}
    shown = await asyncio.to_thread(lambda: [_show(content, held) for content in contents])
    keys = dict(zip(page.items, page.keys, strict=True))
    page = replace(page, keys=[keys[content.place] for content in contents])
    return Thread(page.showing(paged(shown)))


def _show(content: Content, held: set[str]) -> Shown:
    """A quote repeats nothing if the message that it answers is not in this mailbox."""
    return show(content, View(quoted=not held.intersection(content.headers.references[-1:])))


def _distinct(asked: Member, members: Iterable[Member], scope: Scope) -> dict[Place, int]:
    """One copy of each message, with its date. Discarded drafts were never part of the thread."""
    folders = {folder.row: folder for folder in scope.folders}
    copies: dict[object, tuple[Place, int]] = {}
    for member in (asked, *sorted(members, key=lambda member: folders[member.folder].rank)):
        place = Place(folders[member.folder], member.uid)
        if member is asked or not (member.draft and place.folder.role == "trash"):
            # Anyone can reuse a Message-ID, so it alone does not make a copy.
            key = member.message_id or member.row, member.sender, member.date
            copies.setdefault(key, (place, member.date))
    return dict(copies.values())


async def _load_linked(mail: Mailbox, scope: Scope, ids: Sequence[str]) -> None:
    """Load the headers that the mirror lacks: all of a few, or else those that the server picks."""
    missing = await mail.mirror.read(partial(count_missing, folders=scope.folders, texts=False))
    if not missing or not ids:
        return None
    if missing <= FEW_FOR_WORDS:
        return await cover(mail, scope)
    search = Search(_linked_to([*ids[:1], *ids[1:][1 - _IDS_IN_A_SEARCH :]]))
    visits = await mail.server.visit([Visit(folder.wire, [search]) for folder in scope.folders])
    places = [
        Place(folder, uid)
        for folder, visited in zip(scope.folders, visits, strict=True)
        for uid in sorted(visited.found)[-MAX_THREAD:]
    ]
    await mail.loader.load(places, texts=False)
    return report_gap(
        f"{counted(missing, 'message')} not mirrored yet had to be searched by the server, "
        "which may miss part of a thread. Ask again later, or run `davenport sync`."
    )


def _linked_to(ids: Sequence[str]) -> list[Argument]:
    names = ("Message-ID", "References", "In-Reply-To")
    keys = [(Atom("HEADER"), name, id) for id in ids for name in names]
    return [*[Atom("OR")] * (len(keys) - 1), *(word for key in keys for word in key)]
