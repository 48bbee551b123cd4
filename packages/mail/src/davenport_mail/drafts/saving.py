"""Describe the saving of a draft as a Change: what to read for it, and where it goes."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from davenport import (
    Accounts,
    Asks,
    Change,
    Difference,
    Done,
    Forbidden,
    InvalidInput,
    TooLarge,
)
from davenport_mail.attachments import check_size, fetch_attachments
from davenport_mail.contents import TEXT, WantedParts, fetch_content, fetch_raw
from davenport_mail.drafts import previews, versions
from davenport_mail.drafts.request import Request
from davenport_mail.drafts.versions import Author
from davenport_mail.folders import Folder, with_role
from davenport_mail.ids import Place
from davenport_mail.imap import items
from davenport_mail.locating import locate
from davenport_mail.mailbox import Mailbox
from davenport_mail.mime import MAX_RAW_BYTES, Layout, Part
from davenport_mail.mirror.people import sent_as
from davenport_mail.mirror.scope import Scope
from davenport_mail.triage.steps import Append, MailWriter, Move


class Supersede(Move):
    """Trashes a draft's earlier version, whose new id is of no use to the caller."""

    async def apply(self, writer: MailWriter) -> Done:
        return replace(await super().apply(writer), ids=())


async def save_draft(mails: Accounts[Mailbox], request: Request) -> Change:
    _check(request)
    if source := request.id or request.reply_to or request.forward:
        mail, place = await locate(mails, source)
    else:
        mail = mails.one
    folders = await _folders(mail)
    drafts = with_role(folders, "drafts")
    author = await author_of(mails, mail, folders)
    files = await fetch_attachments(mails, request.attachments)

    if request.id:
        old = await _draft_at(mail, place, drafts)
        new = await _composed(partial(versions.edited_draft, request, author, old, files))
        drafted = await asyncio.to_thread(previews.drafted, new)
        return Change(
            "Replace 1 draft, and move the earlier version to the trash",
            [Append(drafts, new), Supersede(drafts, [place.uid], with_role(folders, "trash"))],
            about=drafted.subject,
            differences=await asyncio.to_thread(previews.differences, old, new),
            asks=Asks.CONFIRM,
            details=drafted,
        )
    original = None
    if source:
        original = await fetch_content(mail, place, _EVERYTHING if request.forward else TEXT)
        version = versions.forward_draft if request.forward else versions.reply_draft
        new = await _composed(partial(version, request, author, original, files))
    else:
        new = await _composed(partial(versions.new_draft, request, author, files))
    drafted = await asyncio.to_thread(previews.drafted, new, original)
    return Change("Save 1 draft", [Append(drafts, new)], about=drafted.subject, details=drafted)


async def discard_draft(mails: Accounts[Mailbox], id: str) -> Change:
    mail, place = await locate(mails, id)
    folders = await _folders(mail)
    content = await fetch_content(mail, place, WantedParts(lambda layout: (), 0))
    _require_draft(place, content.flags, with_role(folders, "drafts"))
    headers = content.headers
    return Change(
        "Move 1 draft to the trash",
        [Move(place.folder, [place.uid], with_role(folders, "trash"))],
        about=headers.subject,
        differences=[
            Difference("subject", headers.subject),
            Difference("to", ", ".join(map(str, headers.to))),
        ],
    )


async def author_of(mails: Accounts[Mailbox], mail: Mailbox, folders: Sequence[Folder]) -> Author:
    """The login is the default address if it is one of the person's. Sent mail gives the name."""
    known_as = await mail.mirror.read(partial(sent_as, scope=Scope(folders)))
    login = mail.account.settings.user.lower()
    addresses = sorted(mail.account.addresses, key=lambda address: address != login)
    return Author(addresses or [each.key for each in known_as[:1]], mails.context.now(), known_as)


def _check(request: Request) -> None:
    if sum(map(bool, (request.id, request.reply_to, request.forward))) > 1:
        raise InvalidInput("Give only one of id, reply_to and forward.")
    if request.reply_all and not request.reply_to:
        raise InvalidInput("reply_all needs reply_to, the id of the message to answer.")
    if request == Request(id=request.id):
        raise InvalidInput("Give something to write, such as to, subject or body.")


async def _folders(mail: Mailbox) -> Sequence[Folder]:
    """The last listing will do if it has both, since every step checks its target again."""
    listed = mail.allowed.among(await mail.every_folder())
    has_both = {"drafts", "trash"} <= {folder.role for folder in listed}
    return listed if has_both else await mail.folders()


def _all_parts(layout: Layout) -> Sequence[Part]:
    check_size(layout.attachments)
    return layout.texts + layout.attachments


_EVERYTHING = WantedParts(_all_parts, MAX_RAW_BYTES)


async def _draft_at(mail: Mailbox, place: Place, drafts: Folder) -> bytes:
    raw, flags = await fetch_raw(mail, place)
    _require_draft(place, flags, drafts)
    return raw


def _require_draft(place: Place, flags: frozenset[str], drafts: Folder) -> None:
    if place.folder != drafts or items.DRAFT not in flags:
        raise Forbidden("That message is not a draft in the drafts folder, so it stays as it is.")


async def _composed(compose: Callable[[], bytes]) -> bytes:
    if len(data := await asyncio.to_thread(compose)) >= MAX_RAW_BYTES:
        raise TooLarge(f"A draft may have at most {MAX_RAW_BYTES >> 20} MB. Attach less.")
    return data
