"""Fills the mirror, newest first, in one process at a time. What is missing is where it resumes."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING

from davenport import Account, Unreachable, counted, topics
from davenport_mail.folders import Folder
from davenport_mail.ids import Place
from davenport_mail.imap.uids import MAX_UID
from davenport_mail.mirror import messages, notes
from davenport_mail.settings import ImapSettings
from davenport_mail.sync.check import Checker
from davenport_mail.sync.load import GMAIL, Loader

if TYPE_CHECKING:
    from davenport import Database

BATCH = 500
BATCHES_AT_ONCE = 2
"""One is fetched and parsed while the other is written."""
BATCHES_PER_TURN = 20
"""After a first turn of one batch. Opening another large folder is dear."""
HEADER_BATCHES_PER_TEXT_BATCH = 4
"""Headers answer most questions and cost least, so they run ahead."""
HEAD_START_SECONDS = 1
"""For the call that starts the fill."""
REST_SECONDS = 60
"""After a fill that could not get everything."""
GMAIL_DAILY_BYTES = 1_200 << 20
"""About half of what Gmail lets an account download in a day before it blocks IMAP."""

_DAY = 86_400


@dataclass
class _Sweep:
    """One pass down the missing UIDs of every folder, which tries each message once."""

    folders: list[Folder]
    texts: bool
    below: dict[Folder, int] = field(default_factory=dict)
    batches: Counter[Folder] = field(default_factory=Counter)

    def next_batch(self, db: Database) -> list[Place]:
        """Folders take turns, so that each one's newest mail comes early."""
        batch: list[Place] = []
        while self.folders and len(batch) < BATCH:
            folder, room = self.folders.pop(0), BATCH - len(batch)
            below = self.below.get(folder, MAX_UID + 1)
            uids = messages.missing(db, folder, texts=self.texts, below=below, limit=room)
            batch += [Place(folder, uid) for uid in uids]
            if len(uids) == room:
                self.below[folder] = uids[-1]
                self.batches[folder] += 1
                turn_is_over = self.batches[folder] % BATCHES_PER_TURN == 1
                self.folders.insert(len(self.folders) if turn_is_over else 0, folder)
        return batch


class Filler:
    def __init__(self, account: Account[ImapSettings], checker: Checker, loader: Loader) -> None:
        self._account = account
        self._checker = checker
        self._loader = loader
        self._mirror = loader.mirror
        self._task: asyncio.Task[None] | None = None
        self._counted = 0

    def start(self) -> None:
        if not self._task or self._task.done():
            self._task = self._account.spawn(self._in_background())

    async def finish(self, progress: topics.Progress) -> None:
        """Fill to the end, or watch the process that is doing so and then take over."""
        survey = await self._checker.check(list)
        folders = [folder for folder in survey.allowed if folder.wire in survey.statuses]
        total = sum(survey.known[folder.wire].mark.messages for folder in folders)

        async def report() -> int:
            count = partial(messages.count_missing, folders=folders, texts=True)
            missing = await self._mirror.read(count)
            progress("messages", max(0, total - missing), total)
            return missing

        filling = asyncio.create_task(self._fill_when_free(folders))
        try:
            while not filling.done():
                await report()
                await asyncio.wait([filling], timeout=0.5)
            filling.result()
        finally:
            filling.cancel()
        if missing := await report():
            cause = (
                "to stay within Gmail's daily limit. Run this again tomorrow"
                if await self._used_up()
                else "since the server did not hand them over. Try again later"
            )
            raise Unreachable(f"{counted(missing, 'message')} could not be mirrored, {cause}.")

    async def _in_background(self) -> None:
        await asyncio.sleep(HEAD_START_SECONDS)
        async with self._account.mirror_leases.holding("fill") as ours:
            if not ours:
                return
            await self._fill((await self._checker.check(list)).allowed)
        if not (await self._checker.last_survey()).filled:
            await asyncio.sleep(REST_SECONDS)

    async def _fill_when_free(self, folders: Sequence[Folder]) -> None:
        while True:
            async with self._account.mirror_leases.holding("fill") as ours:
                if ours:
                    return await self._fill(folders)
            await asyncio.sleep(0.2)

    async def _fill(self, folders: Sequence[Folder]) -> None:
        headers, texts = _Sweep(list(folders), texts=False), _Sweep(list(folders), texts=True)
        turns = cycle([texts, *[headers] * HEADER_BATCHES_PER_TEXT_BATCH])

        async def work() -> None:
            while headers.folders or texts.folders:
                if (sweep := next(turns)).texts and await self._used_up():
                    sweep.folders.clear()
                if sweep.folders and (batch := await self._mirror.read(sweep.next_batch)):
                    await self._loader.load(batch, texts=sweep.texts)

        # One at a time where each batch must first be counted against an allowance.
        at_once = 1 if GMAIL in self._loader.server.capabilities else BATCHES_AT_ONCE
        workers = [asyncio.create_task(work()) for _ in range(at_once)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()

    async def _used_up(self) -> bool:
        """Count what was downloaded against today's allowance."""
        if GMAIL not in self._loader.server.capabilities:
            return False
        new, self._counted = self._loader.downloaded - self._counted, self._loader.downloaded

        def count(db: Database) -> int:
            today = f"downloaded {int(time.time()) // _DAY}"
            notes.write(db, today, total := notes.read(db, today) + new)
            return total

        return await self._mirror.write(count) >= GMAIL_DAILY_BYTES
