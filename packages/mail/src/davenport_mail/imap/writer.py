"""The narrow write path: these are all the commands that can change anything on the server.

A write is sent once. If its answer is lost that is `OutcomeUnknown`, and never a second try.
Nothing is expunged except by UID, straight after its copy was confirmed.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice

from davenport import Conflict, Forbidden, NotFound, OutcomeUnknown, TooLarge, Unreachable, quoted
from davenport_mail.folders import Folder
from davenport_mail.ids import Place, gone
from davenport_mail.imap.commands import Atom, Command, Literal, command
from davenport_mail.imap.items import DELETED
from davenport_mail.imap.pool import Pool
from davenport_mail.imap.protocol import Protocol
from davenport_mail.imap.responses import ProtocolError, Reply
from davenport_mail.imap.uids import batches, uid_ranges, uid_set
from davenport_mail.imap.visits import Visited

FlagEdits = Mapping[str, Sequence[int]]
"""UIDs by `+` or `-` and a flag, such as `+\\Seen`."""

_FLAG = re.compile(r"\\(Seen|Flagged|Answered|Draft)|[^\x00-\x20\x7f-\U0010ffff(){}%*\"\\\]]{1,64}")
_LINE_END = re.compile(rb"\r\n?|\n")
_PLACED = re.compile(rb"(\d{1,18}) (?:([\d:,]+) )?([\d:,]+)")
_REFUSALS = {
    "TRYCREATE": NotFound,
    "NONEXISTENT": NotFound,
    "ALREADYEXISTS": Conflict,
    "OVERQUOTA": TooLarge,
    "TOOBIG": TooLarge,
    "INUSE": Unreachable,
    "LIMIT": Unreachable,
}
_BREAKDOWNS = {"SERVERBUG", "UNAVAILABLE"}
"""IMAP's 5xx: the server may have done the work before it failed."""


def is_flag(text: str) -> bool:
    """Whether it may be set. `\\Deleted` may not, since any program's EXPUNGE would act on it."""
    return bool(_FLAG.fullmatch(text))


class Writer:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def store(
        self, folder: Folder, edits: FlagEdits, *, just_checked: bool
    ) -> dict[int, frozenset[str]]:
        """The new flags, as far as the server tells them.

        If the folder's UIDVALIDITY was `just_checked`, nothing waits for SELECT to repeat it.
        """
        commands = [
            command("UID STORE", uid_set(batch), Atom(f"{edit[0]}FLAGS"), _flags([edit[1:]]))
            for edit, uids in edits.items()
            for batch in batches(uids)
        ]
        async with self._pool.connection() as connection:
            if just_checked:
                opening, *replies = await _send(connection, _select(connection, folder), *commands)
                _check_opened(opening, folder)
            else:
                opening = await _open(connection, folder)
                replies = await _send(connection, *commands)
        if not any(reply.ok for reply in replies):
            _require(replies[0])
        return Visited(opening, replies).flags

    async def move(self, source: Folder, uids: Sequence[int], target: Folder) -> dict[int, Place]:
        """Move one command's worth. Gives the new places by old UID, if the server tells them."""
        chosen = uid_set(uids)
        # All Mail holds every message: taking one out of it means adding a label.
        labelling = source.role == "all" and target.role not in ("trash", "junk")
        async with self._pool.connection() as connection:
            await _open(connection, source)
            atomic = "MOVE" in connection.capabilities and not labelling
            verb = "UID MOVE" if atomic else "UID COPY"
            (reply,) = await _send(connection, command(verb, chosen, target.wire))
            placed = _placed(reply, "COPYUID", target, len(uids))
            if placed and not reply.ok:
                raise OutcomeUnknown(
                    f"The mail server stopped part of the way: {quoted(reply.text)}"
                )
            _require(reply)
            if not (atomic or labelling):
                await _remove_originals(connection, uid_set(placed) if placed else chosen)
        return placed

    async def append(self, folder: Folder, data: bytes, flags: Iterable[str]) -> Place | None:
        """The new message's place, if the server tells it."""
        message = Literal(_LINE_END.sub(b"\r\n", data))
        async with self._pool.connection() as connection:
            (reply,) = await _send(
                connection, command("APPEND", folder.wire, _flags(flags), message)
            )
        _require(reply)
        return _placed(reply, "APPENDUID", folder, 1).get(0)

    async def create_folder(self, wire: bytes) -> None:
        async with self._pool.connection() as connection:
            _require(*await _send(connection, command("CREATE", wire)))
            await _send(connection, command("SUBSCRIBE", wire))  # Or many programs hide it.

    async def rename_folder(self, old: bytes, new: bytes) -> None:
        await self._pool.close_idle()  # Some servers rename no folder that is open anywhere.
        async with self._pool.connection() as connection:
            _require(*await _send(connection, command("RENAME", old, new)))
            await _send(connection, command("UNSUBSCRIBE", old), command("SUBSCRIBE", new))


async def _send(connection: Protocol, *commands: Command) -> list[Reply]:
    try:
        replies = await connection.run(commands)
    except OSError, ProtocolError:
        raise OutcomeUnknown("The mail server's answer was lost.") from None
    if any(not reply.ok and reply.done.code[0] in _BREAKDOWNS for reply in replies):
        raise OutcomeUnknown("The mail server failed while it was writing.")
    return replies


def _select(connection: Protocol, folder: Folder) -> Command:
    connection.has_selected, connection.examined = True, None
    return command("SELECT", folder.wire)


async def _open(connection: Protocol, folder: Folder) -> Reply:
    (opening,) = await connection.run([_select(connection, folder)])
    _check_opened(opening, folder)
    return opening


def _check_opened(opening: Reply, folder: Folder) -> None:
    _require(opening)
    if Visited(opening, ()).status.uidvalidity != folder.uidvalidity:
        raise gone()
    if "READ-ONLY" in opening.codes():
        raise Forbidden("The mail server allows no changes in that folder.")


async def _remove_originals(connection: Protocol, uids: Atom) -> None:
    (reply,) = await _send(
        connection, command("UID STORE", uids, Atom(f"+FLAGS.SILENT ({DELETED})"))
    )
    if not reply.ok:
        raise OutcomeUnknown(
            f"The mail server made the copies but kept the originals: {quoted(reply.text)}"
        )
    # Without UIDPLUS they stay flagged: a bare EXPUNGE would destroy other flagged mail too.
    if "UIDPLUS" in connection.capabilities:
        await _send(connection, command("UID EXPUNGE", uids))


def _flags(flags: Iterable[str]) -> tuple[Atom, ...]:
    if not all(map(is_flag, flags := list(flags))):
        raise ValueError("Not a flag that may be set")
    return tuple(map(Atom, flags))


def _require(reply: Reply) -> None:
    if not reply.ok:
        code = reply.done.code[0]
        error = Unreachable if code in _BREAKDOWNS else _REFUSALS.get(code, Forbidden)
        raise error(f"The mail server refused: {quoted(reply.text)}")


def _placed(reply: Reply, code: str, folder: Folder, most: int) -> dict[int, Place]:
    """Read COPYUID, of which there may be several, or APPENDUID, whose old UID is given as 0."""
    placed: dict[int, Place] = {}
    for name, rest in (response.code for response in (*reply.of(b"OK"), reply.done)):
        if name == code and (found := _PLACED.fullmatch(rest)):
            target = replace(folder, uidvalidity=int(found[1]))
            old, new = (chain(*uid_ranges(uids or b"0")) for uids in found.groups()[1:])
            pairs = islice(zip(old, new, strict=False), most)
            placed |= {before: Place(target, after) for before, after in pairs}
    return placed
