"""The one place where writes happen: journal, apply once, and look up what was not answered."""

import asyncio
import logging
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from davenport.changes import Change, Done, Step
from davenport.context import Context
from davenport.errors import DavenportError, Forbidden, MirrorUnusable, OutcomeUnknown
from davenport.ids import digest
from davenport.registry.outcome import Fate, Outcome, Way
from davenport.registry.results import Merged

if TYPE_CHECKING:
    from davenport.storage.state import State

log = logging.getLogger(__name__)

_LISTED_IDS = 25


def refuse_barred(context: Context, change: Change) -> None:
    """The filter saw only the tool's name, and not what this call of it would do, or where."""
    if barred := [name for name in change.acts_as if not context.catalog.permits(name)]:
        raise Forbidden(f"That takes {barred[0]}, which this server's settings leave out.")
    keys = {step.account for step in change.steps}
    for account in context.workspace.config.accounts:
        if account.read_only and account.key in keys:
            raise Forbidden(f"The {account.provider} of the account {account.name} is read-only.")


@dataclass
class Application:
    """One confirmed Change on its way to the servers."""

    context: Context
    tool: str
    change: Change
    id: str = field(default_factory=lambda: "x" + digest(secrets.token_hex(), length=9))
    landed: list[Done] = field(default_factory=list)
    error: DavenportError | None = None

    async def run(self, until: float | None = None) -> None:
        """Once begun it goes on to its end, even if the call is cancelled or out of time."""
        task = asyncio.create_task(self._run())
        applying = self.context.workspace.applying
        applying.add(task)
        task.add_done_callback(applying.discard)
        try:
            async with asyncio.timeout_at(until):
                await asyncio.shield(task)
        except TimeoutError:
            raise OutcomeUnknown(
                f"The server is still working on this. Do not repeat it: look for {self.id} in "
                "`history` in a minute."
            ) from None

    def outcome(self, way: Way | None) -> Outcome | Merged:
        """Raises the error if nothing landed."""
        if self.error and not self.landed:
            raise self.error
        ids = list(dict.fromkeys(id for done in self.landed for id in done.ids))
        outcome = Outcome(
            "partial" if self.error else "done",
            id=ids[0] if len(ids) == 1 else "",
            ids=ids if 1 < len(ids) <= _LISTED_IDS else (),
            count=len(ids) if len(ids) > 1 else None,
            change_id=self.id if self.landed else "",
            undoable=None if self.change.undoable else False,
            confirmed_by=way,
            items=self._fates(self.error) if self.error else (),
        )
        details = [d for d in (self.change.details, *(done.details for done in self.landed)) if d]
        return Merged([outcome, *details]) if details else outcome

    async def _run(self) -> None:
        if not self.change.steps:
            return
        workspace = self.context.workspace
        state = await workspace.state()
        await state.run(state.journal.begin, workspace.person, self.id, self.tool, self.change)
        for position, step in enumerate(self.change.steps):
            try:
                done = await self._attempt(step)
            except DavenportError as error:
                self.error = error
                if not isinstance(error, OutcomeUnknown):
                    await self._note(state, state.journal.failed, position)
                return
            self.landed.append(done)
            unnoted = await self._note(state, state.journal.landed, position, done)
            if unnoted and len(self.landed) < len(self.change.steps):
                self.error = unnoted  # No further step may go unannounced.
                state.owe(state.journal.failed, self.id, position + 1)
                return

    async def _note(
        self, state: State, entry: Callable[..., None], *arguments: object
    ) -> DavenportError | None:
        """Journal what came of a step. If that must wait for the database, give the reason."""
        try:
            await state.run(entry, self.id, *arguments)
        except DavenportError as error:
            state.owe(entry, self.id, *arguments)
            return error
        return None

    async def _attempt(self, step: Step[Any]) -> Done:
        try:
            return await step.apply(self._writer(step))
        except (OutcomeUnknown, MirrorUnusable) as error:
            cause = str(error)
        except DavenportError:
            raise
        except Exception, asyncio.CancelledError:
            # Closing an account cancels its checks, under the steps that wait for them.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            log.exception("A write was interrupted")
            cause = "The write was interrupted."
        with suppress(Exception):
            if done := await step.look_up(self._writer(step)):
                return done
        raise OutcomeUnknown(
            f"{cause} It may or may not have happened (change {self.id}). Read the item before "
            "trying again."
        )

    def _writer(self, step: Step[Any]) -> Any:
        return self.context.link_to(step.account).connection.writer

    def _fates(self, error: DavenportError) -> list[Fate]:
        stopped, *untried = self.change.steps[len(self.landed) :]
        status = error.code if isinstance(error, OutcomeUnknown) else "failed"
        fates = [
            _fate("done", [id for done in self.landed for id in done.ids]),
            _fate(status, list(stopped.items), f"{error.code}: {error}"),
        ]
        if untried:
            fates.append(_fate("not_tried", [id for step in untried for id in step.items]))
        return fates


def _fate(status: str, ids: Sequence[str], error: str = "") -> Fate:
    return Fate(status, ids[:_LISTED_IDS], len(ids) if len(ids) > _LISTED_IDS else None, error)
