"""Every write that mail can make, each with what the journal needs to reverse it."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from davenport import DavenportError, Done, Forbidden, Json, OutcomeUnknown, Step
from davenport_mail.folders import Folder
from davenport_mail.ids import Place, gone
from davenport_mail.imap import items
from davenport_mail.imap.writer import FlagEdits, Writer
from davenport_mail.mailbox import Mailbox
from davenport_mail.triage import returns, tracing

JUST_CHECKED_SECONDS = 1


@dataclass(frozen=True)
class MailWriter:
    """What core gives a confirmed step: the writer, and the reader to see what came of it."""

    server: Writer
    mail: Mailbox


@contextmanager
def _after_writing() -> Iterator[None]:
    """Any other error would tell the caller, and the journal, that nothing was written."""
    try:
        yield
    except DavenportError as error:
        raise OutcomeUnknown(f"The write was sent, but could not be checked. {error}") from None


@dataclass
class _InFolder(Step[MailWriter]):
    folder: Folder

    @property
    def account(self) -> str:
        return self.folder.account

    @property
    def collections(self) -> Sequence[str]:
        return [self.folder.collection]

    @property
    def items(self) -> Mapping[str, str]:
        return {}


@dataclass
class _OnMessages(_InFolder):
    uids: Sequence[int]

    @property
    def places(self) -> list[Place]:
        return [Place(self.folder, uid) for uid in self.uids]

    @property
    def items(self) -> Mapping[str, str]:
        # A message never changes under its id, so it needs no revision.
        return {place.id: "" for place in self.places}


@dataclass
class Mark(_OnMessages):
    """`edits` holds only what differs from the flags that were read just before."""

    edits: FlagEdits
    planned: float = field(default_factory=time.monotonic)

    @property
    def record(self) -> Json:
        return {"kind": "mark", "folder": self.folder.dump(), "edits": self.edits}

    async def apply(self, writer: MailWriter) -> Done:
        if self.edits:
            fresh = time.monotonic() - self.planned < JUST_CHECKED_SECONDS
            flags = await writer.server.store(self.folder, self.edits, just_checked=fresh)
            if not all(self._held(flags)):
                with _after_writing():
                    flags = await self._flags(writer)
            if not flags:
                raise gone()
            if not any(held := self._held(flags)):
                raise Forbidden("The mail server does not keep that flag or keyword.")
            if not all(held):
                raise OutcomeUnknown("The mail server kept only some of the flags and keywords.")
        return Done(list(self.items))

    async def look_up(self, writer: MailWriter) -> Done | None:
        return Done(list(self.items)) if all(self._held(await self._flags(writer))) else None

    async def _flags(self, writer: MailWriter) -> dict[int, frozenset[str]]:
        fetched = await writer.mail.fetch(dict.fromkeys(self.places, (items.FLAGS,)))
        return {place.uid: message.flags for place, message in fetched.items()}

    def _held(self, flags: Mapping[int, frozenset[str]]) -> list[bool]:
        edited = ((edit, uid) for edit, uids in self.edits.items() for uid in uids)
        return [uid in flags and holds(edit, flags[uid]) for edit, uid in edited]


def holds(edit: str, flags: frozenset[str]) -> bool:
    """Whether the flags are as the edit would leave them. Keywords have no case."""
    return (edit[1:].lower() in {flag.lower() for flag in flags}) == (edit[0] == "+")


@dataclass
class Move(_OnMessages):
    """Of at most `uids.PER_COMMAND` messages."""

    target: Folder
    former: Mapping[int, int] = field(default_factory=dict)
    """In an undo, the UID that each message had in the target."""
    _trace: tracing.Trace | None = None

    @property
    def collections(self) -> Sequence[str]:
        return [self.folder.collection, self.target.collection]

    @property
    def record(self) -> Json:
        return {"kind": "move", "folder": self.folder.dump(), "uids": list(self.uids)}

    async def apply(self, writer: MailWriter) -> Done:
        self._trace = await tracing.before_move(writer.mail, self.places, self.target)
        placed = await writer.server.move(self.folder, self.uids, self.target)
        told = [placed[uid] for uid in sorted(placed)]
        with _after_writing():
            if arrived := told or await self._trace.follow(writer.mail):
                return await self._landed(writer.mail, arrived)
        raise OutcomeUnknown("The mail server did not say where the messages went.")

    async def look_up(self, writer: MailWriter) -> Done | None:
        if not self._trace or await writer.mail.fetch(dict.fromkeys(self.places, (items.FLAGS,))):
            return None
        arrived = await self._trace.follow(writer.mail)
        return await self._landed(writer.mail, arrived) if arrived else None

    async def _landed(self, mail: Mailbox, arrived: Sequence[Place]) -> Done:
        if self.former and len(arrived) == len(self.uids):
            pairs = zip(sorted(self.uids), arrived, strict=True)
            renumbered = {self.former[uid]: place.uid for uid, place in pairs}
            with suppress(DavenportError):  # The move has landed all the same.
                await returns.note(mail, arrived[0].folder, renumbered)
        return _arrived(arrived)


@dataclass
class Append(_InFolder):
    """Store a new message. It needs a Message-ID, by which it is found if the answer is lost."""

    data: bytes = field(repr=False)
    flags: Sequence[str] = (items.DRAFT, items.SEEN)

    @property
    def record(self) -> Json:
        return {"kind": "append"}

    async def apply(self, writer: MailWriter) -> Done:
        place = await writer.server.append(self.folder, self.data, self.flags)
        with _after_writing():
            if done := _arrived([place]) if place else await self.look_up(writer):
                return done
        raise OutcomeUnknown("The mail server took the message, but does not show it yet.")

    async def look_up(self, writer: MailWriter) -> Done | None:
        arrived = await tracing.of_new(self.data, self.folder).follow(writer.mail)
        return _arrived(arrived) if arrived else None


def _arrived(places: Sequence[Place]) -> Done:
    receipt = {"folder": places[0].folder.dump(), "uids": [place.uid for place in places]}
    return Done([place.id for place in places], receipt)


@dataclass
class SaveFolder(_InFolder):
    """Create `folder`, or give `old` its path."""

    old: Folder | None = None

    @property
    def items(self) -> Mapping[str, str]:
        return {self.old.id: str(self.old.uidvalidity)} if self.old else {}

    @property
    def collections(self) -> Sequence[str]:
        return [folder.collection for folder in (self.folder, self.old) if folder]

    @property
    def record(self) -> Json:
        return {"kind": "folder", "folder": self.folder.dump(), "old": self.old and self.old.dump()}

    async def apply(self, writer: MailWriter) -> Done:
        if self.old:
            await writer.server.rename_folder(self.old.wire, self.folder.wire)
        else:
            await writer.server.create_folder(self.folder.wire)
        return Done([self.folder.id])

    async def look_up(self, writer: MailWriter) -> Done | None:
        exists = any(folder.wire == self.folder.wire for folder in await writer.mail.folders())
        return Done([self.folder.id]) if exists else None
