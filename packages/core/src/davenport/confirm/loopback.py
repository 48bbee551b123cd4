"""Approvals on a one-time page in the person's own browser, at an address the model never sees."""

import asyncio
import os
import secrets
import sys
import threading
import time
import webbrowser
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from davenport.confirm import tokens
from davenport.confirm.approvals import Approvals, Verdict
from davenport.confirm.question import Question
from davenport.errors import Forbidden

if TYPE_CHECKING:
    from davenport.confirm.page_server import PageServer

_NO_BROWSER = (
    "This needs the person's own yes, but the client showed no dialog and no browser can be "
    "opened here. Nothing was done. They can run the same call in a terminal with `davenport "
    "call`, give this server BROWSER or DISPLAY, or set DAVENPORT_CONFIRM=token to rely on the "
    "client's own prompts."
)


@dataclass
class Pending:
    question: Question
    path: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    asked: float = field(default_factory=time.time)
    verdict: Verdict | None = None
    settled: asyncio.Event = field(default_factory=asyncio.Event)
    """Set by an answer, or by the browser failing to open."""


class LoopbackApprovals(Approvals):
    def __init__(self) -> None:
        self._pending: dict[str, Pending] = {}
        self._server: PageServer | None = None

    @property
    def where(self) -> str:
        return "on the page that opened in their browser"

    async def is_open(self, binding: str) -> bool:
        return binding in self._fresh()

    async def ask(self, binding: str, question: Question, seconds: float) -> Verdict | None:
        pending = self._fresh().get(binding) or self._show(binding, question)
        with suppress(TimeoutError):
            await asyncio.wait_for(pending.settled.wait(), seconds)
        if not pending.settled.is_set():
            return None
        collected = self._fresh().get(binding) is pending and self._pending.pop(binding)
        if pending.verdict is None:
            raise Forbidden(_NO_BROWSER)
        if not collected:
            raise tokens.stale_approval("That approval was already used, or has expired")
        return pending.verdict

    async def close(self) -> None:
        if self._server:
            await self._server.close()

    def _fresh(self) -> dict[str, Pending]:
        oldest = time.time() - tokens.LIFETIME_SECONDS
        self._pending = {binding: p for binding, p in self._pending.items() if p.asked > oldest}
        return self._pending

    def _unanswered(self, path: str) -> Pending | None:
        waiting = (p for p in self._fresh().values() if not p.settled.is_set())
        return next(
            (p for p in waiting if secrets.compare_digest(p.path.encode(), path.encode())), None
        )

    def _show(self, binding: str, question: Question) -> Pending:
        if not has_browser():
            raise Forbidden(_NO_BROWSER)
        from davenport.confirm.page_server import PageServer

        self._server = self._server or PageServer(self._unanswered)
        pending = self._pending[binding] = Pending(question)
        url, loop = f"{self._server.origin}/{pending.path}", asyncio.get_running_loop()

        def open_browser() -> None:
            if not webbrowser.open(url):
                with suppress(RuntimeError):  # The server has ended meanwhile.
                    loop.call_soon_threadsafe(pending.settled.set)

        # For some browsers `open` returns only when they are closed.
        threading.Thread(target=open_browser, daemon=True).start()
        return pending


def has_browser() -> bool:
    """Without a desktop, `webbrowser` would start a text browser on the client's terminal."""
    desktop = sys.platform in ("darwin", "win32") and "SSH_CONNECTION" not in os.environ
    return desktop or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
