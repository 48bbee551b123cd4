"""Writes to the files folder: saving attachments, and staging files for a draft."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from davenport import Accounts, Change, Done, Files, Saved, Step, counted, topics
from davenport_mail.attachments import fetch_attachments
from davenport_mail.mailbox import Mailbox
from davenport_mail.results.writes import SavedFiles, StagedFile


@dataclass(frozen=True)
class _FileStep(Step[object]):
    """It touches no server, but the journal files every step under an account."""

    key: str
    folder: Files

    @property
    def account(self) -> str:
        return self.key

    @property
    def items(self) -> Mapping[str, str]:
        return {}


@dataclass(frozen=True)
class Save(_FileStep):
    file: topics.File
    saved: list[Saved]
    """Shared by the steps of one change, so that its result lists all that landed."""

    async def apply(self, writer: object) -> Done:
        self.saved.append(await self.folder.save(self.file))
        return Done(details=SavedFiles(tuple(self.saved)))


@dataclass(frozen=True)
class Stage(_FileStep):
    name: str
    content: str = field(repr=False)

    async def apply(self, writer: object) -> Done:
        if self.content:
            staged = await self.folder.stage(self.name, self.content.encode())
        else:
            staged = await self.folder.stage_named(self.name)
        return Done([staged.id], details=StagedFile(staged.name, staged.bytes, staged.upload_link))


async def save(mails: Accounts[Mailbox], ids: Sequence[str]) -> Change:
    files = [each.file for each in await fetch_attachments(mails, list(dict.fromkeys(ids)))]
    saved: list[Saved] = []
    steps = [Save(_any_account(mails), mails.context.files, file, saved) for file in files]
    about = ", ".join(file.name for file in files)
    return Change(f"Save {counted(len(files), 'attachment')}", steps, about, undoable=False)


def stage(mails: Accounts[Mailbox], name: str, content: str) -> Change:
    step = Stage(_any_account(mails), mails.context.files, name, content)
    return Change("Stage 1 file", [step], about=name, undoable=False)


def _any_account(mails: Accounts[Mailbox]) -> str:
    return min(mails, key=lambda mail: mail.account.read_only).key
