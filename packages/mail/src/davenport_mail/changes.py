"""Mail's part of `changes_since`: the mirror's log of events, read from a position."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from davenport import Unreachable, topics
from davenport_mail.ids import Place
from davenport_mail.mirror import events, messages
from davenport_mail.mirror.events import Event, Kind
from davenport_mail.mirror.scope import Scope
from davenport_mail.mirror.summaries import summaries
from davenport_mail.results.messages import Removed

if TYPE_CHECKING:
    from davenport import Database
    from davenport_mail.mailbox import Mailbox


async def feed(mail: Mailbox, since: topics.Since) -> topics.Feed:
    scope = await mail.check(everywhere=True, stale=False)
    generation = await mail.mirror.generation()
    kept = await mail.mirror.read(events.span)
    now = f"{generation}{kept.stop - 1}"
    if since.position is None:
        return topics.Feed(now)
    number = since.position.removeprefix(generation)
    if not re.fullmatch("[0-9]{1,18}", number) or not kept.start <= int(number) + 1 <= kept.stop:
        return topics.Feed(now, reset=True)

    read = partial(events.after, account=mail.key, allowed=mail.allowed, number=int(number))
    page, reached, more = await mail.mirror.read(partial(read, limit=since.limit))
    live = {folder: folder for folder in scope.folders}
    net = {
        Place(live.get(place.folder, place.folder), place.uid): change
        for place, change in _net(page).items()
    }
    present = [place for place, change in net.items() if change != "removed"]
    if await mail.loader.load(present, texts=False):
        raise Unreachable("The mail server did not hand over every new message. Try again.")
    changes = await mail.mirror.read(lambda db: list(_described(db, scope, net)))
    return topics.Feed(f"{generation}{reached}", changes, more)


def _net(page: Sequence[Event]) -> dict[Place, Kind]:
    """One change for each message: what is new stays new, and what came and went is nothing."""
    net: dict[Place, Kind] = {}
    for event in page:
        earlier = net.get(event.place)
        if earlier == "added" and event.change == "removed":
            del net[event.place]
        elif earlier == "removed":
            net[event.place] = "changed"
        elif earlier != "added":
            net[event.place] = event.change
    return net


def _described(db: Database, scope: Scope, net: dict[Place, Kind]) -> Iterator[topics.Changed]:
    shown = {summary.id: summary for summary in summaries(db, scope, messages.rows(db, scope, net))}
    for place, change in net.items():
        if change == "removed":
            yield topics.Changed(change, Removed(place.id))
        elif summary := shown.get(place.id):
            yield topics.Changed(change, summary)
