"""Learns which messages a folder holds and what their flags are, by the cheapest means offered.

| The server has | It is asked for                                   |
|----------------|---------------------------------------------------|
| QRESYNC        | what changed and what vanished                    |
| CONDSTORE      | what changed, and every UID                       |
| neither        | every UID with its flags                          |
"""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from davenport_mail.folders import Folder
from davenport_mail.imap.reader import Reader
from davenport_mail.imap.visits import Flags, Search, Status, Visit, Visited
from davenport_mail.mirror.flags import Update
from davenport_mail.mirror.folders import Mark

_BY_MODSEQ = "modseq"


@dataclass(frozen=True)
class Comparison:
    folder: Folder
    old: Mark
    status: Status
    vanished: bool
    """Whether to rely on the server to name the messages that went."""

    @property
    def needed(self) -> bool:
        old, now = self.old, self.status
        same = (old.uidnext, old.messages, old.modseq) == (now.uidnext, now.messages, now.modseq)
        return not (same and now.modseq)

    @property
    def questions(self) -> list[Flags | Search]:
        old, modseq = self.old, self.status.modseq
        if modseq and not old.fingerprint:
            return [Search()]  # Flags come with the headers.
        if not 0 < old.modseq <= modseq:
            return [Flags()]
        return [Flags(old.modseq)] if self.vanished else [Flags(old.modseq), Search()]


async def compare(server: Reader, comparisons: Sequence[Comparison]) -> dict[Folder, Update | None]:
    """What to apply to each folder that answered: None if nothing."""
    visits = await server.visit([Visit(c.folder.wire, c.questions) for c in comparisons])
    answered = [
        (comparison, visited)
        for comparison, visited in zip(comparisons, visits, strict=True)
        if visited.status.uidvalidity == comparison.folder.uidvalidity
    ]
    return await asyncio.to_thread(
        lambda: {c.folder: _update(c, visited) for c, visited in answered if visited.ok}
    )


def _update(comparison: Comparison, visited: Visited) -> Update | None:
    folder, old, status = comparison.folder, comparison.old, visited.status
    modseq = comparison.status.modseq and status.modseq
    fingerprint = _BY_MODSEQ if modseq else hashlib.sha256(b"".join(visited.lines)).hexdigest()
    new = Mark(status.uidnext, status.messages, modseq, fingerprint)
    if not modseq and fingerprint == old.fingerprint:
        return None
    if Search() in comparison.questions:
        present = visited.found
    elif Flags() in comparison.questions:
        present = set(visited.flags)
    else:
        return Update(folder, old, new, visited.flags, vanished=visited.vanished)
    return Update(folder, old, replace(new, messages=len(present)), visited.flags, present)
