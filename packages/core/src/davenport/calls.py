"""The path of a call: validate, run the handler, confirm and apply, then sanitize and fence."""

import asyncio
import json
import logging
import secrets
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any

from davenport.applying import Application, refuse_barred
from davenport.builtin import CORE
from davenport.changes import Change, Disclosure
from davenport.confirm.consent import Consent, Yes
from davenport.confirm.dialogs import Dialog, InputRequired
from davenport.confirm.question import Question
from davenport.confirm.tokens import stale_approval
from davenport.context import Context
from davenport.errors import DavenportError, MirrorLost, Unreachable
from davenport.gaps import Gap, collect_gaps
from davenport.ids import digest
from davenport.logs import correlation
from davenport.registry.arguments import strings_in
from davenport.registry.listed import Listed
from davenport.registry.outcome import Outcome
from davenport.registry.results import Image, Merged, Rendering
from davenport.registry.tool import Kind
from davenport.untrusted import present, present_error

log = logging.getLogger(__name__)

DEADLINE_SECONDS = 44.0  # Leaves a second of the promised 45 for answering.
_ACTING_SECONDS = 3.5  # What a wait for the person leaves for acting on their yes.


@dataclass(frozen=True)
class Reply:
    text: str
    structured: dict[str, Any] | None = None
    """None for an error."""
    images: Sequence[Image] = ()


async def call(
    context: Context, listed: Listed, arguments: Mapping[str, Any], dialog: Dialog | None = None
) -> Reply:
    """Raises only InputRequired. Whatever a tool, a provider or a server did is a Reply."""
    correlation.set(secrets.token_hex(4))
    started, code = time.perf_counter(), "ok"
    try:
        return await _Call(context, listed, arguments).answer(dialog)
    except InputRequired:
        code = "input_required"
        raise
    except DavenportError as error:
        code = error.code
        return Reply(f"{code}: {present_error(context.catalog.reword(str(error)))}")
    except Exception:
        code = "internal_error"
        log.exception("%s failed", listed.name)
        return Reply(f"{code}: Davenport has a fault. Its log has more under {correlation.get()}.")
    finally:
        log.debug("%s %s %.0f ms", listed.name, code, (time.perf_counter() - started) * 1000)


class _Call:
    def __init__(self, context: Context, listed: Listed, arguments: Mapping[str, Any]) -> None:
        self._deadline = asyncio.get_running_loop().time() + DEADLINE_SECONDS
        self._tool = listed.tool
        self._workspace = context.workspace
        self._given = listed.arguments.tidy(arguments)
        values = listed.arguments.validate(self._given)
        self._context = replace(context, account=values.get("account", ""))
        self._token = values.get("confirm_token", "")
        meant = {
            k: v for k, v in self._given.items() if k not in ("limit", "cursor", "confirm_token")
        }
        # Who asks for what: cursors and approvals are bound to it.
        self._request = json.dumps([self._workspace.person, self._tool.name, meant], sort_keys=True)
        self._bound = self._tool.signature.bind(values, digest(self._request, length=12))
        self._gaps: list[Gap] = []

    async def answer(self, dialog: Dialog | None) -> Reply:
        tool = self._tool
        await self._workspace.revealed.refuse_in(
            list(strings_in(self._given)), tool.provider, writes=tool.kind is Kind.WRITE
        )
        result = await self._handle()
        if tool.kind is not Kind.READ:
            result = await self._carry_out(result, dialog)

        rendering = Rendering(self._context.timezone, self._context.catalog.reword)
        data = rendering.result(result, self._gaps)
        await self._workspace.revealed.remember(tool.provider, rendering.secrets)
        if isinstance(result, Outcome) and not (result.preview or result.items or self._gaps):
            # All in Davenport's own words.
            return Reply(json.dumps(data, separators=(",", ":")), data)
        presented = present(data, tool.provider, card=tool.card)
        return Reply(presented.text, presented.structured, rendering.images)

    async def _handle(self) -> Any:
        """Handlers change nothing, so one that lost its mirror can simply run again."""
        context, tool = self._context, self._tool
        async with self._in_time():
            for _ in range(2 + len(self._workspace.config.accounts)):
                first: object = context
                if tool.provider != CORE:
                    first = context.accounts(context.catalog.provider(tool.provider))
                try:
                    with collect_gaps() as self._gaps:
                        return await tool.handler(first, **self._bound)
                except MirrorLost:
                    log.warning("A mirror was deleted or damaged, and is being rebuilt")
                except asyncio.CancelledError:
                    # Closing an account cancels its checks, under the calls that wait for them.
                    if (task := asyncio.current_task()) and task.cancelling():
                        raise
        raise Unreachable("The local mirror keeps being damaged. Run `davenport doctor`.")

    async def _carry_out(
        self, subject: Change | Disclosure[object], dialog: Dialog | None
    ) -> object:
        if isinstance(subject, Change):
            refuse_barred(self._context, subject)
        yes = None
        question = Question.of(subject, self._tool.asks)
        if question.level and (isinstance(subject, Disclosure) or subject.steps):
            answer = await self._confirm(question, dialog)
            if isinstance(answer, Outcome):
                details = subject.details if isinstance(subject, Change) else None
                return Merged([answer, details]) if details and answer.preview else answer
            yes = answer
        way = yes.way if yes else None

        if isinstance(subject, Change):
            application = Application(self._context, self._tool.name, subject)
            await application.run(self._deadline)
            return application.outcome(way)
        release = subject.release
        if yes and yes.alternative and subject.alternative:
            release = subject.alternative.release
        else:
            await self._workspace.revealed.remember(self._tool.provider, subject.guarded)
        async with self._in_time():
            return Merged([Outcome("done", confirmed_by=way), await release()])

    async def _confirm(self, question: Question, dialog: Dialog | None) -> Yes | Outcome:
        binding = await self._binding(question)
        consent = Consent(self._workspace, question, binding, self._deadline - _ACTING_SECONDS)
        answer = await consent.seek(dialog, self._token)
        if isinstance(answer, Yes) and answer.waited:
            again = Question.of(await self._handle(), self._tool.asks)
            if await self._binding(again) != binding:
                raise stale_approval("The item changed while the person was being asked")
        return answer

    async def _binding(self, question: Question) -> str:
        key = await self._workspace.key()
        return key.sign("approval", self._request, question.level, question.text, question.items)

    @asynccontextmanager
    async def _in_time(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout_at(self._deadline):
                yield
        except TimeoutError:
            raise Unreachable("No answer came in time. Try again, or ask for less.") from None
