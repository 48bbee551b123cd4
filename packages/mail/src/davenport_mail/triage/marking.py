"""Plans changes to flags and keywords."""

from collections.abc import Iterable, Mapping, Sequence

from davenport import Change, InvalidInput, counted
from davenport_mail.ids import Place
from davenport_mail.imap import items
from davenport_mail.imap.items import Fetched
from davenport_mail.imap.writer import is_flag
from davenport_mail.triage.choosing import by_folder, describe
from davenport_mail.triage.steps import Mark, holds


def edits_for(
    read: bool | None, flagged: bool | None, add: Sequence[str], remove: Sequence[str]
) -> list[str]:
    if any(word.startswith("\\") or not is_flag(word) for word in (*add, *remove)):
        raise InvalidInput(
            "A keyword is one word of up to 64 ASCII letters, digits or signs such as $ _ -."
        )
    if {word.lower() for word in add} & {word.lower() for word in remove}:
        raise InvalidInput("A keyword cannot be both added and removed.")
    switches = ((items.SEEN, read), (items.FLAGGED, flagged))
    edits = [f"{'+' if on else '-'}{flag}" for flag, on in switches if on is not None]
    edits += [*(f"+{word}" for word in add), *(f"-{word}" for word in remove)]
    if not edits:
        raise InvalidInput("Give at least one of read, flagged, add_keywords and remove_keywords.")
    return edits


def mark(messages: Mapping[Place, Fetched], edits: Sequence[str]) -> Change:
    """`messages` were fetched just now, with their flags."""
    # Some servers drop new keywords, so those go first, where failing leaves nothing half done.
    risky = [edit for edit in edits if edit[0] == "+" and edit[1] != "\\"]
    stages = filter(None, (risky, [edit for edit in edits if edit not in risky]))
    steps = [step for stage in stages for step in _steps(messages, stage)]
    about = describe(*messages.values()) if len(messages) == 1 else ""
    return Change(f"Mark {counted(len(messages), 'message')}", steps, about)


def _steps(messages: Mapping[Place, Fetched], edits: Sequence[str]) -> Iterable[Mark]:
    for folder, uids in by_folder(messages).items():
        flags = {uid: messages[Place(folder, uid)].flags for uid in uids}
        needed = {edit: [uid for uid in uids if not holds(edit, flags[uid])] for edit in edits}
        yield Mark(folder, uids, {edit: which for edit, which in needed.items() if which})
