"""Serves the approval page on loopback. Only a POST from the page itself answers."""

import asyncio
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from davenport.confirm.approvals import Verdict
from davenport.confirm.pages import Pages

if TYPE_CHECKING:
    from davenport.confirm.loopback import Pending

_ANSWERED: dict[Verdict, tuple[str, str]] = {
    "yes": ("Approved", "You can close this page and return to your assistant."),
    "alternative": ("Approved", "You can close this page and return to your assistant."),
    "no": ("Declined", "Nothing was done. You can close this page."),
}


class _Guest(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The process and its signals belong to the MCP server."""
        yield


class PageServer:
    def __init__(self, unanswered: Callable[[str], Pending | None]) -> None:
        self._unanswered = unanswered
        self._pages = Pages()
        listener = socket.create_server(("127.0.0.1", 0))
        self._host = f"127.0.0.1:{listener.getsockname()[1]}"
        self.origin = f"http://{self._host}"
        app = Starlette(routes=[Route("/{path}", self._answer, methods=["GET", "POST"])])
        self._server = _Guest(
            uvicorn.Config(
                app, lifespan="off", ws="none", log_config=None, timeout_graceful_shutdown=1
            )
        )
        self._serving = asyncio.create_task(self._server.serve([listener]))

    async def close(self) -> None:
        self._server.should_exit = True
        await self._serving

    async def _answer(self, request: Request) -> Response:
        posted = request.method == "POST"
        # Host defeats DNS rebinding, and Origin a form on another site.
        if request.headers.get("host") != self._host or (
            posted and request.headers.get("origin") != self.origin
        ):
            return self._pages.notice("Refused", "This came from another site.", status=403)
        chosen = (await request.form(max_files=0, max_fields=1)).get("verdict") if posted else None
        if not (pending := self._unanswered(request.path_params["path"])):
            text = "It was answered already, or is over five minutes old. Ask your assistant again."
            return self._pages.notice("This question is closed", text, status=404)
        for verdict, notice in _ANSWERED.items():
            if chosen == verdict and (verdict != "alternative" or pending.question.alternative):
                pending.verdict = verdict
                pending.settled.set()
                return self._pages.notice(*notice)
        return self._pages.render("approval.html", question=pending.question)
