"""Marking and moving messages, and making folders."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from annotated_types import MaxLen, MinLen

from davenport import Accounts, Asks, Change, Entry
from davenport_mail.criteria import Criteria
from davenport_mail.plugin import provider

if TYPE_CHECKING:
    from davenport_mail.mailbox import Mailbox

MAX_IDS = 1000

Keywords = Annotated[Sequence[str], MaxLen(20)]


@provider.write("mail_mark", essential=True)
async def mark(
    mails: Accounts[Mailbox],
    ids: Annotated[Sequence[str], MinLen(1), MaxLen(MAX_IDS)],
    read: bool | None = None,
    flagged: bool | None = None,
    add_keywords: Keywords = (),
    remove_keywords: Keywords = (),
) -> Change:
    """Mark messages read or unread, flag them, or set keywords."""
    from davenport_mail.triage import choosing, marking

    edits = marking.edits_for(read, flagged, add_keywords, remove_keywords)
    return marking.mark(await choosing.existing(mails, ids), edits)


@provider.write("mail_move", asks=Asks.CONFIRM, essential=True)
async def move(
    mails: Accounts[Mailbox],
    destination: str,
    ids: Annotated[Sequence[str], MaxLen(MAX_IDS)] = (),
    match: Criteria | None = None,
) -> Change:
    """Move messages to a folder or role (archive, trash, junk, inbox): by `ids`, or all that
    `match` as in mail_find. They get new ids."""
    from davenport_mail.triage import moving

    return await moving.move(mails, destination, ids, match or Criteria())


@provider.write("mail_save_folder", sometimes_asks=True)
async def save_folder(
    mails: Accounts[Mailbox], name: Annotated[str, MaxLen(200)], folder: str = ""
) -> Change:
    """Create a mail folder, or rename `folder`. `name` is the whole path, like Work/2027."""
    from davenport_mail.triage import naming

    return await naming.save_folder(mails.one, name, folder)


@provider.undo
async def undo(mails: Accounts[Mailbox], entries: Sequence[Entry]) -> Change:
    from davenport_mail.rules import keeping
    from davenport_mail.triage import undoing

    if entries[0].record["kind"] == keeping.KIND:
        return await keeping.undo(mails, entries[0])
    return await undoing.undo(mails, entries)
