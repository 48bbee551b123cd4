"""A visit opens a folder and asks about its messages. This is what it can ask, and learn."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from davenport import TooLarge
from davenport_mail.imap.commands import Argument, Atom, Command, command
from davenport_mail.imap.items import Fetched, Item, flag_set, number, read_fetches
from davenport_mail.imap.responses import Reply, Response
from davenport_mail.imap.uids import batches, uid_ranges, uid_set

MAX_MESSAGES = 5_000_000

_ALL = re.compile(rb" ALL ([\d:,]+)", re.IGNORECASE)
_FLAGS = re.compile(rb"FLAGS \(([^()]*)\)", re.IGNORECASE)
_UID = re.compile(rb"[ (]UID (\d{1,10})\b", re.IGNORECASE)


@dataclass(frozen=True)
class Fetch:
    uids: Sequence[int]
    items: Sequence[Item]

    def commands(self, capabilities: set[str]) -> Iterator[Command]:
        for batch in batches(sorted(self.uids)):
            yield command("UID FETCH", uid_set(batch), (Atom("UID"), *self.items))


@dataclass(frozen=True)
class Search:
    """At most one to a visit, since plain SEARCH results do not say whose they are."""

    keys: Sequence[Argument] = (Atom("ALL"),)
    below: int = 0

    def commands(self, capabilities: set[str]) -> Iterator[Command]:
        compact = [Atom("RETURN (ALL)")] if "ESEARCH" in capabilities else []
        # Exchange refuses CHARSET, so it is sent only where it is needed.
        charset = [] if _is_ascii(self.keys) else [Atom("CHARSET UTF-8")]
        rest = [Atom(f"UID 1:{self.below - 1}")] if self.below else []
        yield command("UID SEARCH", *compact, *charset, *rest, *self.keys)


@dataclass(frozen=True)
class Flags:
    """Of every message; or, with CONDSTORE, of those changed after a modification sequence."""

    changed_since: int = 0
    below: int = 0

    def commands(self, capabilities: set[str]) -> Iterator[Command]:
        vanished = " VANISHED" if "QRESYNC" in capabilities else ""
        since = [Atom(f"(CHANGEDSINCE {self.changed_since}{vanished})")] * bool(self.changed_since)
        uids = Atom(f"1:{self.below - 1 if self.below else '*'}")
        yield command("UID FETCH", uids, Atom("(UID FLAGS)"), *since)


@dataclass(frozen=True)
class Status:
    uidvalidity: int
    uidnext: int
    messages: int
    modseq: int
    """0 where the server keeps none."""
    unseen: int = 0


@dataclass(frozen=True)
class Visit:
    folder: bytes
    questions: Sequence[Fetch | Search | Flags]
    uidvalidity: int = 0
    """Of the UIDs, where the visit only fetches. A folder that is still open will then do."""
    bulk: bool = False
    """Flags and expunges may be as old as the opening of the folder."""

    def commands(self, capabilities: set[str]) -> list[Command]:
        return [asked for question in self.questions for asked in question.commands(capabilities)]

    def within(self, status: Status) -> bool:
        """Whether it asks only for messages that the folder already had at that status."""
        return 0 < self.uidvalidity == status.uidvalidity and all(
            isinstance(question, Fetch) and max(question.uids) < status.uidnext
            for question in self.questions
        )


@dataclass(frozen=True)
class Visited:
    """Responses are parsed when first asked for, which a caller may do in a thread."""

    opening: Reply
    replies: Sequence[Reply]

    @cached_property
    def status(self) -> Status:
        """All zeros if the folder did not open."""
        if not self.opening.ok:
            return Status(0, 0, 0, 0)
        codes = self.opening.codes()
        counts = [number(response.line.split()[1]) for response in self.opening.of(b"EXISTS")]
        return Status(
            number(codes.get("UIDVALIDITY")),
            number(codes.get("UIDNEXT")),
            counts[-1] if counts else 0,
            number(codes.get("HIGHESTMODSEQ")),
        )

    @property
    def ok(self) -> bool:
        # Some servers refuse `1:*` in an empty folder.
        return self.opening.ok and (not self.status.messages or all(r.ok for r in self.replies))

    @property
    def stopped_at(self) -> int:
        """The lowest UID dealt with, if the server stopped at its MESSAGELIMIT (RFC 9738)."""
        codes = (reply.done.code for reply in self.replies)
        ends = (rest.split()[1:] for name, rest in codes if name == "MESSAGELIMIT")
        return max((number(word) for end in ends for word in end), default=0)

    @cached_property
    def messages(self) -> dict[int, Fetched]:
        return read_fetches(self._of(b"FETCH"))

    @cached_property
    def flags(self) -> dict[int, frozenset[str]]:
        """A short cut through `messages`, for the answer to `Flags` on a large folder."""
        known: dict[bytes, frozenset[str]] = {}
        flags = {}
        for line in self.lines:
            if (listed := _FLAGS.search(line)) and (
                uid := _UID.search(line, 0, listed.start()) or _UID.search(line, listed.end())
            ):
                if listed[1] not in known:
                    known[listed[1]] = flag_set(listed[1].split())
                flags[int(uid[1])] = known[listed[1]]
        return flags

    @property
    def lines(self) -> list[bytes]:
        return [response.line for reply in self.replies for response in reply.untagged]

    @cached_property
    def found(self) -> set[int]:
        plain = (word for response in self._of(b"SEARCH") for word in response.line.split()[2:])
        sets = (found[1] for r in self._of(b"ESEARCH") if (found := _ALL.search(r.line)))
        ranges = uid_ranges(b",".join(sets))
        if sum(map(len, ranges)) > MAX_MESSAGES:
            raise TooLarge(f"A folder may hold at most {MAX_MESSAGES:,} messages.")
        return {*filter(None, map(number, plain)), *chain(*ranges)}

    @property
    def vanished(self) -> list[range]:
        return uid_ranges(b",".join(response.line for response in self._of(b"VANISHED")))

    def _of(self, kind: bytes) -> list[Response]:
        return [response for reply in self.replies for response in reply.of(kind)]


def _is_ascii(keys: Iterable[Argument]) -> bool:
    return all(_is_ascii(key) if isinstance(key, tuple) else str(key).isascii() for key in keys)
