"""The read-only view of the server: it lists, opens with EXAMINE and fetches with PEEK.

Each method is one round trip, however much it is asked.
"""

import asyncio
import random
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from davenport import Unreachable, quoted
from davenport_mail.imap.commands import Atom, Command, command
from davenport_mail.imap.items import number
from davenport_mail.imap.pool import Dropped, Pool
from davenport_mail.imap.protocol import Protocol
from davenport_mail.imap.responses import Reply, Response
from davenport_mail.imap.visits import Fetch, Status, Visit, Visited

ATTEMPTS = 3
MAX_BACKOFF_SECONDS = 10

_THROTTLED = re.compile(r"Suggested Backoff Time: (\d{1,9}) milliseconds")  # Exchange


@dataclass(frozen=True)
class Listed:
    wire: bytes
    delimiter: str
    attributes: frozenset[str]
    """In lower case, without the backslash."""


class Reader:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    @property
    def capabilities(self) -> frozenset[str]:
        """Empty until the first answer."""
        return self._pool.capabilities

    async def survey(self, folders: Sequence[bytes]) -> tuple[list[Listed], dict[bytes, Status]]:
        """Every folder that there is, and the status of those asked for that can be opened."""

        def commands(connection: Protocol) -> list[Command]:
            marked = {"SPECIAL-USE", "LIST-EXTENDED"} <= connection.capabilities
            listing = command("LIST", "", "*", *[Atom("RETURN (SPECIAL-USE)")] * marked)
            return [*_leave_folder(connection), *_ask_status(connection, folders), listing]

        replies = await self._run(commands)
        if not replies[-1].ok:
            raise Unreachable(
                f"The mail server did not list its folders: {quoted(replies[-1].text)}"
            )
        return _listing(replies), _statuses(replies)

    async def statuses(self, folders: Sequence[bytes]) -> dict[bytes, Status]:
        return _statuses(await self._run(lambda c: [*_leave_folder(c), *_ask_status(c, folders)]))

    async def namespace(self) -> tuple[bytes, str]:
        """How the paths of the person's own folders start, and what separates their levels."""
        replies = await self._run(
            lambda c: [
                command("LIST", "", "INBOX"),
                *[command("NAMESPACE")] * ("NAMESPACE" in c.capabilities),
            ]
        )
        for response in (response for reply in replies for response in reply.of(b"NAMESPACE")):
            match response.parse():
                case [_, _, [[bytes(prefix), bytes(delimiter), *_], *_], *_]:
                    return prefix, delimiter.decode("latin-1")
        inbox = next(iter(_listing(replies)), None)
        return b"", inbox.delimiter if inbox else ""

    async def visit(self, visits: Sequence[Visit]) -> list[Visited]:
        answers = await self._visit(visits)
        return [await self._finish(*pair) for pair in zip(visits, answers, strict=True)]

    async def _finish(self, visit: Visit, visited: Visited) -> Visited:
        """Go on where the server's MESSAGELIMIT cut an answer short."""
        below = visited.stopped_at
        while below > 1:
            rest = [replace(q, below=below) for q in visit.questions if not isinstance(q, Fetch)]
            (more,) = await self._visit([Visit(visit.folder, rest)])
            if more.status.uidvalidity != visited.status.uidvalidity:
                return more
            visited = Visited(visited.opening, [*visited.replies, *more.replies])
            below = more.stopped_at if more.stopped_at < below else 0
        return visited

    async def _visit(self, visits: Sequence[Visit]) -> list[Visited]:
        async def ask(connection: Protocol) -> tuple[list[Reply], list[Visited]]:
            if len(visits) == 1 and (again := await _revisit(connection, *visits)):
                return [], [again]
            offered = connection.capabilities
            tracked = [Atom("(CONDSTORE)")] * ("CONDSTORE" in offered and "QRESYNC" not in offered)
            each = [[command("EXAMINE", v.folder, *tracked), *v.commands(offered)] for v in visits]
            replies = await connection.run(list(chain(*each)))
            rest = iter(replies)
            answers = [Visited(next(rest), list(islice(rest, len(own) - 1))) for own in each]
            connection.has_selected = True
            connection.examined = visits[-1].folder, answers[-1].opening
            return replies, answers

        return await self._retrying(ask) if visits else []

    async def _run(self, commands: Callable[[Protocol], list[Command]]) -> list[Reply]:
        async def ask(connection: Protocol) -> tuple[list[Reply], list[Reply]]:
            return (replies := await connection.run(commands(connection))), replies

        return await self._retrying(ask)

    async def _retrying[T](self, ask: Callable[[Protocol], Awaitable[tuple[list[Reply], T]]]) -> T:
        for attempt in range(ATTEMPTS):
            try:
                async with self._pool.connection() as connection:
                    replies, answer = await ask(connection)
            except Dropped:
                if attempt == ATTEMPTS - 1:
                    raise
                pause = attempt * random.uniform(0.1, 0.4)
            else:
                refusals = (_THROTTLED.search(reply.text) for reply in replies if not reply.ok)
                if not (throttled := next(filter(None, refusals), None)):
                    return answer
                if (pause := int(throttled[1]) / 1000) > MAX_BACKOFF_SECONDS:
                    break
            await asyncio.sleep(pause)
        raise Unreachable("The mail server is limiting this account's requests. Try again later.")


async def _revisit(connection: Protocol, visit: Visit) -> Visited | None:
    """Ask in the folder that is still open, since opening a large one costs more than a read.

    None if it must be opened after all: it lost its name or any mail, or the server refused.
    """
    # Only with QRESYNC must a server report each change in an open folder, and by UID.
    if not (connection.examined and (visit.bulk or "QRESYNC" in connection.capabilities)):
        return None
    folder, opening = connection.examined
    if folder != visit.folder or not visit.within(Visited(opening, ()).status):
        return None
    checks = [command("NOOP"), command("LIST", "", folder)]
    replies = await connection.run([*checks, *visit.commands(connection.capabilities)])
    visited = Visited(opening, replies)
    named = any(listed.wire == folder for listed in _listing(replies))
    return visited if named and all(r.ok for r in replies) and not visited.vanished else None


def _leave_folder(connection: Protocol) -> list[Command]:
    """The STATUS of an open folder may be as old as the last command in it (RFC 9051, 6.3.11)."""
    if not connection.has_selected:
        return []
    connection.has_selected, connection.examined = False, None
    if "UNSELECT" in connection.capabilities:
        return [command("UNSELECT")]
    # Failing to open one leaves none open (RFC 3691, 1), and unlike CLOSE it never expunges.
    return [command("EXAMINE", "Davenport opens no folder")]


def _ask_status(connection: Protocol, folders: Sequence[bytes]) -> list[Command]:
    modseq = " HIGHESTMODSEQ" if "CONDSTORE" in connection.capabilities else ""
    items = Atom(f"(MESSAGES UNSEEN UIDNEXT UIDVALIDITY{modseq})")
    return [command("STATUS", folder, items) for folder in folders]


def _statuses(replies: Sequence[Reply]) -> dict[bytes, Status]:
    statuses = {}
    for response in (response for reply in replies for response in reply.of(b"STATUS")):
        match response.parse():
            case [_, _, bytes() | None as name, list(pairs), *_]:
                named = zip(pairs[::2], pairs[1::2], strict=False)
                values = {key.upper(): number(n) for key, n in named if type(key) is bytes}
                keys = (b"UIDVALIDITY", b"UIDNEXT", b"MESSAGES", b"HIGHESTMODSEQ", b"UNSEEN")
                statuses[_name(name)] = Status(*(values.get(key, 0) for key in keys))
    return statuses


def _listing(replies: Sequence[Reply]) -> list[Listed]:
    listed = (_listed(response) for reply in replies for response in reply.of(b"LIST"))
    return [folder for folder in listed if folder]


def _listed(response: Response) -> Listed | None:
    match response.parse():
        case [_, _, list(marks), bytes() | None as delimiter, bytes() | None as name, *_]:
            words = (mark.decode("latin-1") for mark in marks if type(mark) is bytes)
            attributes = frozenset(word.lower().removeprefix("\\") for word in words)
            return Listed(_name(name), (delimiter or b"").decode("latin-1"), attributes)
    return None


def _name(name: bytes | None) -> bytes:
    if name is None:
        return b"NIL"
    return b"INBOX" if name.upper() == b"INBOX" else name
