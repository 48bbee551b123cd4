"""An entry's way through an edit: from the server, and back to it or to another calendar."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from davenport import Accounts, Done, InvalidInput, Json, Step
from davenport_calendar.calendars import Calendars, holds
from davenport_calendar.entries import Fetched
from davenport_calendar.refs import Ref
from davenport_dav.collections import Collection, require_writable
from davenport_dav.destinations import collection_named
from davenport_dav.steps import Create, Delete, ItemStep, Move, Replace
from davenport_dav.writer import Writer


@dataclass(frozen=True)
class Naming(Step[Writer]):
    """A step whose result is the id of one occurrence in its item; or, without `ref`, no id."""

    step: ItemStep
    ref: Ref | None

    @property
    def account(self) -> str:
        return self.step.account

    @property
    def items(self) -> Mapping[str, str]:
        return self.step.items

    @property
    def collections(self) -> Sequence[str]:
        return self.step.collections

    @property
    def record(self) -> Json:
        return self.step.record

    async def apply(self, writer: Writer) -> Done:
        return self._named(await self.step.apply(writer))

    async def look_up(self, writer: Writer) -> Done | None:
        return self._named(done) if (done := await self.step.look_up(writer)) else None

    def _named(self, done: Done) -> Done:
        return replace(
            done, ids=[str(replace(self.ref, item=id)) for id in done.ids] if self.ref else []
        )


def naming(steps: Sequence[ItemStep], ref: Ref) -> list[Step[Any]]:
    """Only the step that leaves the entry where it ends up gives an id."""
    arriving = [step for step in steps if isinstance(step, Create | Move)] or steps
    return [Naming(step, ref if step in arriving else None) for step in steps]


async def owned(
    accounts: Accounts[Calendars], id: str, kind: str | None
) -> tuple[Calendars, Fetched]:
    """A fresh, whole copy of an entry that may be changed, and its account."""

    async def fetch(account: Calendars) -> tuple[Calendars, Fetched]:
        return account, await account.fetch(id, whole=True)

    account, fetched = await accounts.find(fetch)
    require_writable(fetched.item.collection)
    if kind and (actual := fetched.series.kind) != kind:
        tool = "calendar_update_event" if actual == "event" else f"calendar_save_{actual}"
        raise InvalidInput(f"That id is of another kind of entry ({actual}). Use {tool}.")
    return account, fetched


async def destination(
    accounts: Accounts[Calendars], fetched: Fetched, name: str
) -> Collection | None:
    """The calendar that a call moves an entry to, unless it stays where it is."""
    if not name:
        return None
    home = fetched.item.collection
    keep = holds(fetched.series.kind)
    target = await collection_named(accounts, name, keep=keep, near=home.account)
    return None if target.id == home.id else target


def storing(fetched: Fetched, data: bytes, target: Collection | None) -> list[ItemStep]:
    """Write the item if it changed, and take it to `target` if that is elsewhere."""
    item = fetched.item
    written = Replace(item, data) if data != item.data else None
    steps: list[ItemStep] = [written] if written else []
    if target is None or target.id == item.collection.id:
        return steps
    if not fetched.alone:
        raise InvalidInput("This entry shares its file with others, so it cannot move alone.")
    if target.account != item.collection.account:
        return [Create(target, data), Delete(item)]
    return [*steps, Move(written or item, target)]
