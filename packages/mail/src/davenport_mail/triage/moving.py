"""Plans moves, of named messages or of all that match."""

from collections.abc import Iterable, Sequence

from davenport import (
    Accounts,
    Change,
    Difference,
    Forbidden,
    InvalidInput,
    NotFound,
    TooLarge,
    Unreachable,
    counted,
)
from davenport_mail import finding
from davenport_mail.criteria import Criteria
from davenport_mail.folders import Folder
from davenport_mail.ids import Place
from davenport_mail.imap.uids import batches
from davenport_mail.mailbox import Mailbox
from davenport_mail.triage.choosing import DESCRIPTION, by_folder, describe, existing
from davenport_mail.triage.steps import Move

MAX_MOVED = 50_000
PREVIEWED = 10


def moves(places: Iterable[Place], target: Folder) -> list[Move]:
    if target.leaf.casefold() == "outbox":  # Courier can be set to send whatever is put there.
        raise Forbidden("Some servers send what is put into an outbox, so nothing is moved there.")
    return [
        Move(folder, batch, target)
        for folder, uids in by_folder(places).items()
        for batch in batches(uids)
    ]


async def move(
    mails: Accounts[Mailbox], destination: str, ids: Sequence[str], match: Criteria
) -> Change:
    if bool(ids) != match.is_empty:
        raise InvalidInput("Give either ids, or match with at least one criterion.")
    places = list(await existing(mails, ids)) if ids else await _matching(mails.one, match)
    steps: list[Move] = []
    for key in dict.fromkeys(place.folder.account for place in places):
        target = await mails.with_key(key).folder(destination)
        own = (p for p in places if p.folder.account == key and p.folder != target)
        steps += moves(own, target)
    if not steps:
        raise InvalidInput("Nothing to move: all of that is in the destination already.")
    moved = {place for step in steps for place in step.places}
    shown = [place for place in places if place in moved][:PREVIEWED]
    target = steps[0].target
    examples = await mails.with_key(target.account).fetch(
        {place: DESCRIPTION for place in shown if place.folder.account == target.account}
    )
    sources = ", ".join(dict.fromkeys(step.folder.name for step in steps))
    where = f"the {target.role} folder" if target.role not in ("", "all") else "another folder"
    return Change(
        f"Move {counted(len(moved), 'message')} to {where}",
        steps,
        about=describe(*examples.values()) if len(moved) == len(examples) == 1 else target.name,
        differences=[
            Difference("folder", sources, target.name),
            *(Difference("message", describe(message)) for message in examples.values()),
        ],
        caveat="The server may empty that folder by itself." * (target.role in ("trash", "junk")),
    )


async def _matching(mail: Mailbox, match: Criteria) -> list[Place]:
    scope = await mail.check(match.folder, stale=False)
    found = await finding.find(mail, scope, match, limit=None)
    if not found.certain:
        raise Unreachable(
            "Not all of that mail is mirrored yet, so nothing was moved. Narrow the match, try "
            "again later, or run `davenport sync`."
        )
    if found.hits.total > MAX_MOVED:
        raise TooLarge(f"At most {MAX_MOVED:,} messages move at once. Narrow the match by date.")
    if not found.hits.total:
        raise NotFound("No message matches, so nothing was moved.")
    return finding.places(scope, found.hits)
