"""`changes_since`: one marker that holds a position in each account's log of changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Le

from davenport.accounts import settle
from davenport.builtin.declaration import core
from davenport.context import Context
from davenport.errors import InvalidInput
from davenport.opaque import pack, unpack
from davenport.registry.paging import DEFAULT_LIMIT, MAX_LIMIT
from davenport.registry.results import Merged
from davenport.topics import CHANGES, Since
from davenport.untrusted import Own

_KEY_LETTERS = 5


@dataclass(frozen=True)
class Origin:
    service: str


@dataclass(frozen=True)
class Changes:
    added: Sequence[object]
    changed: Sequence[object]
    removed: Sequence[object]
    marker: str
    more: bool = False
    reset: bool = False
    next: str = ""


@core.read("changes_since")
async def changes_since(
    context: Context, marker: str = "", limit: Annotated[int, Ge(1), Le(MAX_LIMIT)] = DEFAULT_LIMIT
) -> Changes:
    """Mail, events and contacts added, changed or removed since a marker. Without one, returns the
    first marker."""
    purpose = f"marker {context.workspace.person}"
    pairs = unpack(marker, purpose) if marker else []
    if pairs is None or len(pairs) % 2 or not all(isinstance(p, str | None) for p in pairs):
        raise InvalidInput("That is not a marker from changes_since. Call it without one.")
    # An account whose position is null could not be reached when the first marker was made.
    positions: dict[str, str | None] = dict(zip(pairs[::2], pairs[1::2], strict=True))

    sources = {f"{a.name} {a.provider}": (a, ask) for a, ask in context.each_account(CHANGES)}
    share = max(1, limit // max(1, len(sources)))
    feeds = await settle(
        {
            label: ask(Since(positions.get(account.key[:_KEY_LETTERS]), share))
            for label, (account, ask) in sources.items()
        }
    )

    found: dict[str, list[object]] = {"added": [], "changed": [], "removed": []}
    lost = []
    for label, (account, _) in sources.items():
        key = account.key[:_KEY_LETTERS]
        if feed := feeds.get(label):
            if feed.reset or positions.get(key, "") is None:
                lost.append(label)
            for entry in feed.changes:
                found[entry.change].append(Merged([Origin(account.provider), entry.item]))
        positions[key] = feed.position if feed else positions.get(key)
    advice = f"Changes in {', '.join(lost)} can no longer be told from that marker: list them anew."
    return Changes(
        found["added"],
        found["changed"],
        found["removed"],
        marker=pack([part for pair in positions.items() for part in pair], purpose),
        more=any(feed.more for feed in feeds.values()),
        reset=bool(lost),
        next=Own(advice if lost else ""),
    )
