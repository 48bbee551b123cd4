"""`history` and `undo`: the journal, as far as this server's allow-lists admit it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from davenport.builtin.declaration import core
from davenport.changes import Asks, Change, Reversal
from davenport.context import Context
from davenport.errors import Conflict, Forbidden, NotFound
from davenport.registry.paging import Page, Paging
from davenport.untrusted import Own

if TYPE_CHECKING:
    from davenport.storage.journal import Journalled


@dataclass(frozen=True)
class PastChange:
    change_id: str
    time: datetime
    tool: str
    action: str
    about: str
    ids: Sequence[str]
    status: str
    undoable: bool | None
    undone_by: str


@dataclass(frozen=True)
class History:
    changes: Page[PastChange]


@core.read("history")
async def history(context: Context, paging: Paging) -> History:
    """The writes made through Davenport in the last 30 days, newest first."""
    changes = await _visible(context)
    undos = _undos(changes)
    page = paging.default(20).cut(changes, key=lambda change: (-change.time, change.id))
    rows = [
        PastChange(
            change_id=change.id,
            time=datetime.fromtimestamp(change.time, UTC),
            tool=Own(change.tool),
            action=Own(change.action),
            about=change.about,
            ids=change.ids,
            status=change.status,
            undoable=None if change.undoable else False,
            undone_by=undos.get(change.id, ""),
        )
        for change in page.items
    ]
    return History(page.showing(rows))


@core.write("undo", asks=Asks.CONFIRM, essential=True)
async def undo(context: Context, change_id: str) -> Change:
    """Reverse a write by its change_id. Refuses an item that has changed since."""
    related = await _visible(context, change_id)
    past = next((change for change in related if change.id == change_id), None)
    if past is None:
        raise NotFound("No change of the last 30 days has that id. See `history`.")
    if undone_by := _undos(related).get(past.id):
        raise Conflict(f"That was already undone. To restore it, undo {undone_by}.")
    if past.status == "failed":
        raise Conflict("That change failed, so there is nothing to undo.")
    provider = context.link_to(past.account).provider
    if not (past.undoable and provider.reverse):
        raise Forbidden("That change cannot be undone.")

    state = await context.workspace.state()
    entries = await state.run(state.journal.entries, past)
    reverse = await provider.reverse(context.accounts(provider), entries)
    acts_as = reverse.acts_as or [past.tool]
    asks = max([reverse.asks, *(tool.asks for tool in provider.tools if tool.name in acts_as)])
    reverse = replace(reverse, asks=asks, acts_as=acts_as, about=reverse.about or past.about)
    return Reversal(**vars(reverse), undoes=past.id)


async def _visible(context: Context, id: str | None = None) -> list[Journalled]:
    workspace = context.workspace
    if not workspace.has_state():
        return []
    state = await workspace.state()
    return await state.run(state.journal.visible, workspace.person, context.allow_list(), id)


def _undos(changes: Sequence[Journalled]) -> dict[str, str]:
    return {c.undoes: c.id for c in changes if c.undoes and c.status == "done"}
