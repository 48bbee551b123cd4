"""Owns the order in which a yes is sought: dialog, else token or page, by level and setting."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

from davenport.changes import Asks
from davenport.confirm.dialogs import Dialog, InputRequired, LiveDialog, RepeatedDialog
from davenport.confirm.question import Question
from davenport.confirm.tokens import Tokens
from davenport.registry.outcome import Outcome, Way
from davenport.untrusted import Own
from davenport.workspace import Workspace

WAIT_SECONDS = 40.0
UNSEEN_SECONDS = 0.5
"""Some clients decline a dialog without showing it. No person is this quick."""


@dataclass(frozen=True)
class Yes:
    way: Way
    waited: bool = False
    """A person took their time inside this call, so the items may have changed meanwhile."""
    alternative: bool = False


_DECLINED = Outcome("declined", next=Own("The person said no. Nothing was done; do not retry."))


@dataclass(frozen=True)
class Consent:
    workspace: Workspace
    question: Question
    binding: str
    until: float
    """The event loop's time at which waiting must end."""

    async def seek(self, dialog: Dialog | None, token: str) -> Yes | Outcome:
        """A yes, or what to tell the model instead."""
        config = self.workspace.config
        if config.general.confirm == "token":
            return await self._by_token(token)
        if config.general.confirm == "page" or await self.workspace.approvals.is_open(self.binding):
            return await self._by_page()
        if dialog and config.bare.elicitation:
            return await self._by_dialog(dialog) or await self._by_page()
        if self.question.level is Asks.PERSON:
            return await self._by_page()
        return await self._by_token(token)

    async def _by_dialog(self, dialog: Dialog) -> Yes | Outcome | None:
        """None if the person did not see it."""
        yes = await (self._ask(dialog) if isinstance(dialog, LiveDialog) else self._collect(dialog))
        if yes:
            return Yes("dialog", waited=isinstance(dialog, LiveDialog))
        return None if yes is None else _DECLINED

    async def _ask(self, dialog: LiveDialog) -> bool | None:
        asked = time.monotonic()
        with suppress(TimeoutError):
            yes = await asyncio.wait_for(dialog.ask(self.question.text), self._patience())
            if yes or time.monotonic() - asked >= UNSEEN_SECONDS:
                return yes
        return None

    async def _collect(self, dialog: RepeatedDialog) -> bool | None:
        states = await self._tokens("dialog")
        if dialog.state is None:
            raise InputRequired(self.question.text, states.issue(self.binding))
        asked = await states.spend(dialog.state, self.binding)
        seen = dialog.yes or dialog.surely_shown or dialog.received - asked >= UNSEEN_SECONDS
        return dialog.yes if seen else None

    async def _by_page(self) -> Yes | Outcome:
        approvals = self.workspace.approvals
        verdict = await approvals.ask(self.binding, self.question, self._patience())
        if verdict is None:
            step = f"Ask the person to answer {approvals.where}, then repeat this exact call."
            return Outcome("awaiting_approval", next=Own(step))
        if verdict == "no":
            return _DECLINED
        return Yes("page", waited=True, alternative=verdict == "alternative")

    async def _by_token(self, token: str) -> Yes | Outcome:
        tokens = await self._tokens("token")
        if token:
            await tokens.spend(token, self.binding)
            return Yes("token")
        return Outcome(
            "needs_confirmation",
            preview=self.question.preview,
            confirm_token=tokens.issue(self.binding),
            next=Own("If the person agrees, repeat this exact call with confirm_token."),
        )

    async def _tokens(self, purpose: str) -> Tokens:
        return Tokens(await self.workspace.key(), self.workspace.records("spent"), purpose)

    def _patience(self) -> float:
        return max(0, min(WAIT_SECONDS, self.until - asyncio.get_running_loop().time()))
