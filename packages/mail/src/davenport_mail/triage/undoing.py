"""Plans the reverse of journalled steps. A message that has changed since is left alone."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from davenport import Accounts, Change, Conflict, Entry, Step, counted
from davenport_mail.folders import Folder
from davenport_mail.ids import Place
from davenport_mail.imap import items
from davenport_mail.mailbox import Mailbox
from davenport_mail.results.writes import LeftAlone
from davenport_mail.triage import naming, returns
from davenport_mail.triage.moving import moves
from davenport_mail.triage.steps import MailWriter, Mark, holds

Reverse = tuple[Sequence[Step[MailWriter]], int]
"""The steps, and how many messages they leave alone."""

# By the kinds of step that are reversed: what that does, and the tool whose rules apply.
_WORDING = {
    ("mark",): ("Restore the flags of {}", "mail_mark"),
    ("move",): ("Move {} back", "mail_move"),
    ("append",): ("Move {} from the drafts to the trash", "mail_delete_draft"),
}
_DRAFT_EDIT = ("Restore the earlier draft, by moving {}", "mail_draft")


async def undo(mails: Accounts[Mailbox], entries: Sequence[Entry]) -> Change:
    kinds = tuple(sorted({entry.record["kind"] for entry in entries}))
    if kinds == ("folder",):
        return await _rename_back(mails.with_key(entries[0].account), entries[0])
    steps: list[Step[MailWriter]] = []
    left = 0
    for entry in reversed(entries):
        reverse = _unmark if entry.record["kind"] == "mark" else _move_back
        more, passed_over = await reverse(mails.with_key(entry.account), entry)
        steps += more
        left += passed_over
    if not steps and not entries[-1].done:
        raise Conflict("It is not known whether that change happened. Look for the mail instead.")
    if not steps or (left and "append" in kinds):
        raise Conflict(
            "That cannot be undone: the mail has been changed, moved or deleted since, or the "
            "change did not alter it."
        )
    action, tool = _WORDING.get(kinds, _DRAFT_EDIT)
    count = len({id for step in steps for id in step.items})
    return Change(
        action.format(counted(count, "message")),
        steps,
        caveat=f"This leaves out {counted(left, 'message')} changed since." if left else "",
        details=LeftAlone(left) if left else None,
        acts_as=[tool],
    )


async def _unmark(mail: Mailbox, entry: Entry) -> Reverse:
    folder, made = Folder.load(mail.key, entry.record["folder"]), entry.record["edits"]
    current = await returns.current(mail, folder, chain(*made.values()))
    edits = {edit: [current[uid] for uid in uids] for edit, uids in made.items()}
    touched = set(current.values())
    now = await mail.fetch({Place(folder, uid): [items.FLAGS] for uid in touched})
    flags = {place.uid: message.flags for place, message in now.items()}
    reverse = {
        ("-" if edit[0] == "+" else "+") + edit[1:]: still
        for edit, uids in edits.items()
        if (still := [uid for uid in uids if uid in flags and holds(edit, flags[uid])])
    }
    restored = sorted({uid for uids in reverse.values() for uid in uids})
    return [Mark(folder, restored, reverse)] if reverse else [], len(touched) - len(restored)


async def _move_back(mail: Mailbox, entry: Entry) -> Reverse:
    """What was appended has nowhere to go back to, and so goes to the trash."""
    if not entry.done:
        return [], len(entry.record.get("uids", [0]))
    folder, uids = Folder.load(mail.key, entry.done.receipt["folder"]), entry.done.receipt["uids"]
    current = (await returns.current(mail, folder, uids)).values()
    there = await mail.fetch({Place(folder, uid): [items.FLAGS] for uid in current})
    if origin := entry.record.get("folder"):
        target = Folder.load(mail.key, origin)
    else:
        target = await mail.folder("trash")
    had = sorted(entry.record.get("uids", ()))
    former = dict(zip(current, had, strict=True)) if len(had) == len(current) else {}
    steps = [replace(step, former=former) for step in moves(there, target)]
    return steps, len(uids) - len(there)


async def _rename_back(mail: Mailbox, entry: Entry) -> Change:
    old, new = (Folder.load(mail.key, entry.record[key]) for key in ("old", "folder"))
    current = next((folder for folder in await mail.folders() if folder.wire == new.wire), None)
    if not current:
        raise Conflict("That folder has been renamed or deleted since.")
    return replace(await naming.saving(mail, old, current), acts_as=["mail_save_folder"])
