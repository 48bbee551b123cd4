"""The check before every read: one round trip if nothing changed and the server has CONDSTORE."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING

from davenport import Unreachable, report_gap
from davenport_mail.folders import Allowed, Folder
from davenport_mail.imap.reader import Reader
from davenport_mail.imap.visits import Status
from davenport_mail.mirror import flags, folders, notes
from davenport_mail.mirror.folders import Known
from davenport_mail.roles import classify
from davenport_mail.sync.compare import Comparison, compare

if TYPE_CHECKING:
    from davenport import Database, Mirror

ATTEMPTS = 4
NOTE_SECONDS = 300
"""How often the time of a check is stored. Any write empties the readers' page caches."""
YAHOO_SHOWS = 10_000

_YAHOO = {"UIDONLY", "XYMHIGHESTMODSEQ"}

Choice = Callable[[Sequence[Folder]], Sequence[Folder]]
"""Which of the allowed folders a call needs."""


@dataclass(frozen=True)
class Survey:
    known: Mapping[bytes, Known]
    allowed: Sequence[Folder]
    statuses: Mapping[bytes, Status]
    """Of the chosen folders that can be opened."""
    live: bool = True

    @property
    def filled(self) -> bool:
        return all(self.known[folder.wire].filled for folder in self.allowed)


class Checker:
    def __init__(self, account: str, server: Reader, mirror: Mirror, allowed: Allowed) -> None:
        self._account = account
        self._server = server
        self._mirror = mirror
        self._allowed = allowed
        self._comparing = asyncio.Lock()
        self._checked: dict[bytes, int] = {}
        self._noted: dict[bytes, int] = {}

    async def last_survey(self) -> Survey:
        """What the mirror knows, without asking the server."""
        known = await self._mirror.read(partial(folders.known, account=self._account))
        return Survey(known, self._allowed_of(known), {}, live=False)

    async def survey(self, choose: Choice) -> Survey:
        """Learn which folders there are, and the status of the chosen ones."""
        before = await self.last_survey()
        asked = [folder.wire for folder in choose(before.allowed)]
        if not before.known and self._allowed.entries is None:
            asked = [b"INBOX"]  # Every account has it, and a first call mostly wants it.
        listing, statuses = await self._server.survey(asked)
        listed = classify(self._account, listing)
        chosen = [folder.wire for folder in choose(self._allowed.among(listed))]
        if unasked := sorted(set(chosen) - set(asked)):
            statuses |= await self._server.statuses(unasked)
        listed = [
            replace(f, uidvalidity=statuses[f.wire].uidvalidity) if f.wire in statuses else f
            for f in listed
        ]
        known = before.known
        if folders.differ(known, listed):
            known = await self._mirror.write(lambda db: folders.store(db, self._account, listed))
        statuses = {wire: statuses[wire] for wire in chosen if wire in statuses}
        return Survey(known, self._allowed_of(known), statuses)

    async def check(self, choose: Choice) -> Survey:
        """Also take over the UIDs and flags of the chosen folders."""
        for attempt in range(ATTEMPTS):
            survey = await self.survey(choose)
            qresync = "QRESYNC" in self._server.capabilities and not attempt
            failed = []
            if _comparisons(survey, qresync):
                failed = await self._catch_up(survey, qresync)
                survey = await self._reread(survey)
            if not failed:
                break
        chosen = choose(survey.allowed)
        for folder in chosen:
            if folder in failed or folder.wire not in survey.statuses:
                report_gap(f"The server would not show the folder {folder.name} just now.")
            elif self._hides_mail(survey.known[folder.wire], survey.statuses[folder.wire]):
                report_gap(f"The server shows only part of the mail in {folder.name}.")
        await self._note([f.wire for f in chosen if f.wire in survey.statuses and f not in failed])
        return survey

    async def stale(self, choose: Choice, error: Unreachable) -> Survey:
        """The mirror as it is, for when the server cannot be reached. Raises if it is empty."""
        survey = await self.last_survey()
        wires = [folder.wire for folder in choose(survey.allowed)]
        noted = await self._mirror.read(lambda db: [notes.read(db, _note(w)) for w in wires])
        times = [max(self._checked.get(w, 0), n) for w, n in zip(wires, noted, strict=True)]
        if not any(times):
            raise error
        since = datetime.fromtimestamp(min(filter(None, times)), UTC)
        report_gap(f"{error} This answer is from the local mirror.", stale_since=since)
        return survey

    async def _reread(self, survey: Survey) -> Survey:
        return replace(await self.last_survey(), statuses=survey.statuses, live=True)

    async def _catch_up(self, survey: Survey, qresync: bool) -> list[Folder]:
        """The folders that could not be brought in step."""
        async with self._comparing:
            comparisons = _comparisons(await self._reread(survey), qresync)
            answers = await compare(self._server, comparisons)
            failed = [c.folder for c in comparisons if c.folder not in answers]
            if updates := [update for update in answers.values() if update]:
                failed += await self._mirror.write(
                    lambda db: [update.folder for update in updates if not flags.apply(db, update)]
                )
        return failed

    def _hides_mail(self, known: Known, status: Status) -> bool:
        capped = known.mark.messages >= YAHOO_SHOWS and bool(_YAHOO & self._server.capabilities)
        return capped or known.mark.messages < status.messages

    async def _note(self, wires: Sequence[bytes]) -> None:
        now = int(time.time())
        self._checked |= dict.fromkeys(wires, now)
        due = [wire for wire in wires if self._noted.get(wire, 0) < now - NOTE_SECONDS]
        self._noted |= dict.fromkeys(due, now)

        def write(db: Database) -> None:
            for wire in due:
                notes.write(db, _note(wire), now)

        if due:
            await self._mirror.write(write)

    def _allowed_of(self, known: Mapping[bytes, Known]) -> list[Folder]:
        return self._allowed.among(item.folder for item in known.values())


def _comparisons(survey: Survey, qresync: bool) -> list[Comparison]:
    comparisons = (
        Comparison(known.folder, known.mark, status, qresync)
        for wire, status in survey.statuses.items()
        if (known := survey.known.get(wire))
    )
    return [comparison for comparison in comparisons if comparison.needed]


def _note(wire: bytes) -> str:
    return f"checked {wire.hex()}"
