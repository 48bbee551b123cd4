"""The path of a call: validate, run the handler, then sanitize and fence what it returned."""

import asyncio
import json
import logging
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from davenport.builtin import CORE
from davenport.context import Context
from davenport.errors import DavenportError, MirrorLost, Unreachable
from davenport.gaps import Gap, collect_gaps
from davenport.ids import digest
from davenport.logs import correlation
from davenport.registry.listed import Listed
from davenport.registry.results import Image, Rendering
from davenport.untrusted import present, present_error

log = logging.getLogger(__name__)

DEADLINE_SECONDS = 44.0  # Leaves a second of the promised 45 for answering.


@dataclass(frozen=True)
class Reply:
    text: str
    structured: dict[str, Any] | None = None
    """None for an error."""
    images: Sequence[Image] = ()


async def call(context: Context, listed: Listed, arguments: Mapping[str, Any]) -> Reply:
    """Never raises for what a tool, a provider or a server did: that is an error reply."""
    correlation.set(secrets.token_hex(4))
    started, code = time.perf_counter(), "ok"
    try:
        return await _answer(context, listed, arguments)
    except DavenportError as error:
        code = error.code
        return Reply(f"{code}: {present_error(context.catalog.reword(str(error)))}")
    except Exception:
        code = "internal_error"
        log.exception("%s failed", listed.name)
        return Reply(f"{code}: Davenport has a fault. Its log has more under {correlation.get()}.")
    finally:
        log.debug("%s %s %.0f ms", listed.name, code, (time.perf_counter() - started) * 1000)


async def _answer(context: Context, listed: Listed, arguments: Mapping[str, Any]) -> Reply:
    tidied = listed.arguments.tidy(arguments)
    values = listed.arguments.validate(tidied)
    context = replace(context, account=values.get("account", ""))
    asked = {name: value for name, value in tidied.items() if name not in ("limit", "cursor")}
    query = digest(
        context.workspace.person, listed.tool.name, json.dumps(asked, sort_keys=True), length=12
    )
    result, gaps = await _handle(context, listed, listed.tool.signature.bind(values, query))
    return _reply(context, listed, result, gaps)


async def _handle(
    context: Context, listed: Listed, bound: Mapping[str, Any]
) -> tuple[Any, list[Gap]]:
    """Handlers change nothing, so one that lost its mirror can simply run again."""
    tool = listed.tool
    try:
        async with asyncio.timeout(DEADLINE_SECONDS):
            for _ in range(2 + len(context.workspace.config.accounts)):
                first: object = context
                if tool.provider != CORE:
                    first = context.accounts(context.catalog.provider(tool.provider))
                try:
                    with collect_gaps() as gaps:
                        return await tool.handler(first, **bound), gaps
                except MirrorLost:
                    log.warning("A mirror was deleted or damaged, and is being rebuilt")
                except asyncio.CancelledError:
                    # Closing an account cancels its checks, under the calls that wait for them.
                    if (task := asyncio.current_task()) and task.cancelling():
                        raise
    except TimeoutError:
        raise Unreachable("No answer came in time. Try again, or ask for less.") from None
    raise Unreachable("The local mirror keeps being damaged. Run `davenport doctor`.")


def _reply(context: Context, listed: Listed, result: object, gaps: Sequence[Gap]) -> Reply:
    rendering = Rendering(context.timezone, context.catalog.reword)
    data = rendering.result(result, gaps)
    presented = present(data, listed.tool.provider, card=listed.tool.card)
    return Reply(presented.text, presented.structured, rendering.images)
