"""One account's mail, as handlers get it. Nothing reachable from here can change the server."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial

from davenport import Account, SharedCheck, Unreachable, report_gap, topics
from davenport_mail.folders import DISCARDED, Allowed, Folder, candidates, pick
from davenport_mail.ids import Place, gone, owner
from davenport_mail.imap.items import DELETED, Fetched
from davenport_mail.imap.reader import Reader
from davenport_mail.mime import Layout
from davenport_mail.mirror import messages
from davenport_mail.mirror.schema import SCHEMA
from davenport_mail.mirror.scope import Scope
from davenport_mail.recall.index import Index
from davenport_mail.recall.store import SCHEMA as RECALL_SCHEMA
from davenport_mail.results.folders import FolderSummary
from davenport_mail.settings import ImapSettings
from davenport_mail.sync.check import Checker, Choice, Survey
from davenport_mail.sync.fetching import Wanted, fetch
from davenport_mail.sync.fill import Filler
from davenport_mail.sync.load import GMAIL, Loader


class Mailbox:
    def __init__(self, account: Account[ImapSettings], server: Reader) -> None:
        self.account = account
        self.key = account.key
        self.server = server
        self.mirror = account.mirror(SCHEMA + RECALL_SCHEMA)
        self.recall_index = Index(account, self.mirror)
        self.allowed = Allowed(account.settings.folders)
        self.loader = Loader(server, self.mirror)
        self._checker = Checker(self.key, server, self.mirror, self.allowed)
        self._filler = Filler(account, self._checker, self.loader)
        self._survey_all = self._shared(partial(self._checker.survey, list))
        self._check_all = self._shared(partial(self._checker.check, list))
        self._check_kept = self._shared(partial(self._checker.check, _kept))

    async def check(
        self, folder: str = "", *, everywhere: bool = False, stale: bool = True
    ) -> Scope:
        """The named folder, or all but trash and junk, with every change made before this call.

        If the server is out of reach and `stale` allows it, the mirror stands in, with a gap.
        """
        choose: Choice = list if everywhere else _kept
        check = self._check_all if everywhere else self._check_kept
        if folder:
            choose = partial(candidates, name=folder)
        try:
            survey = self._seen(await (self._checker.check(choose) if folder else check()))
        except Unreachable as error:
            if not stale:
                raise
            survey = await self._checker.stale(choose, error)
        if folder:
            return Scope([pick(survey.allowed, folder)], live=survey.live)
        roles = {known.folder.role for known in survey.known.values()}
        gmail = GMAIL in self.server.capabilities
        if gmail and "all" not in roles:
            report_gap(
                "All Mail is hidden from IMAP in Gmail's settings, and archived mail with it."
            )
        return Scope(
            choose(survey.allowed),
            left_out=[f.role for f in survey.allowed if f.role in DISCARDED and not everywhere],
            labels=gmail or any(known.folder.view for known in survey.known.values()),
            live=survey.live,
        )

    async def folders(self) -> Sequence[Folder]:
        """The allowed folders, as they are now."""
        return self._seen(await self._survey_all()).allowed

    async def folder(self, name: str) -> Folder:
        """By role, id, path or name, as it is now."""
        survey = await self._checker.survey(partial(candidates, name=name))
        return pick(self._seen(survey).allowed, name)

    async def list_folders(self) -> list[FolderSummary]:
        try:
            survey = self._seen(await self._survey_all())
        except Unreachable as error:
            survey = await self._checker.stale(list, error)
        counts = {
            wire: (status.messages, status.unseen) for wire, status in survey.statuses.items()
        }
        return [
            FolderSummary(
                folder.id, folder.name, folder.role, *counts.get(folder.wire, (None, None))
            )
            for folder in survey.allowed
        ]

    async def every_folder(self) -> list[Folder]:
        """As last listed, excluded ones too: only for keeping a new name clear of theirs."""
        return [known.folder for known in (await self._checker.last_survey()).known.values()]

    async def folder_with_prefix(self, prefix: str) -> Folder:
        """The server is asked only if the mirror knows of none."""
        known = self._seen(await self._checker.last_survey()).allowed
        if folder := owner(known, prefix) or owner(await self.folders(), prefix):
            return folder
        raise gone()

    async def layouts(self, places: Iterable[Place]) -> dict[Place, Layout]:
        """Of those that are mirrored. A message never changes, so these need no check."""
        return await self.mirror.read(partial(messages.layouts, places=places))

    async def fetch(self, wanted: Wanted) -> dict[Place, Fetched]:
        """Live, in one round trip. A message that is gone, or flagged deleted, is absent."""
        fetched = await fetch(self.server, wanted)
        return {place: found for place, found in fetched.items() if DELETED not in found.flags}

    async def health(self) -> topics.Health:
        survey = self._seen(await self._check_all())
        total = sum(survey.known[folder.wire].mark.messages for folder in survey.allowed)
        count = partial(messages.count_missing, folders=survey.allowed, texts=True)
        missing = await self.mirror.read(count)
        notable = self.server.capabilities & _NOTABLE
        return topics.Health(sorted(notable), mirrored=max(0, total - missing), total=total)

    async def sync(self, progress: topics.Progress) -> None:
        await self._filler.finish(progress)

    def _seen(self, survey: Survey) -> Survey:
        if not survey.filled:
            self._filler.start()
        return survey

    def _shared(self, check: Callable[[], Awaitable[Survey]]) -> SharedCheck[Survey]:
        shared = SharedCheck(check)
        self.account.on_close(shared.close)
        return shared


_NOTABLE = {"CONDSTORE", "QRESYNC", "ESEARCH", "MOVE", "UIDPLUS", "SPECIAL-USE", GMAIL}


def _kept(folders: Sequence[Folder]) -> list[Folder]:
    return [folder for folder in folders if folder.role not in DISCARDED]
