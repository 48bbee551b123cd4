"""/mcp: nothing reaches the MCP server without a token, and a token alone says whose it is."""

from collections import Counter
from contextlib import AbstractAsyncContextManager
from typing import cast

import anyio
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from davenport import server
from davenport.context import Context
from davenport_hosted.deployment import Deployment
from davenport_hosted.limits import Allowance
from davenport_hosted.oauth.grants import Access

AT_ONCE = 32
BURST = 300
PER_SECOND = 20

_CONTEXT = "davenport.context"


class Endpoint:
    """An ASGI app that stands behind the SDK's bearer middleware."""

    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._allowance = Allowance(BURST, 1 / PER_SECOND)
        self._running: Counter[str] = Counter()
        self._listeners: set[anyio.CancelScope] = set()
        mcp = server.build_server(_context_of)
        mcp.middleware.append(deployment.metrics.around_mcp)
        self._sessions = StreamableHTTPSessionManager(
            mcp,
            # An older client's dialog needs a session, and a session lives on one replica.
            stateless=deployment.shared.locks is not None,
            security_settings=TransportSecuritySettings(
                validate_host=False, allowed_origins=[deployment.origin]
            ),
        )

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._sessions.run()

    def dismiss_listeners(self) -> None:
        """End the streams that wait for nothing, which would hold up a shutdown."""
        for listener in self._listeners:
            listener.cancel()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        access: Access = scope["user"].access_token
        person = access.person
        if self._running[person.id] >= AT_ONCE or not self._allowance.take(person.id):
            error = {"code": -32000, "message": "Too many requests. Wait a second."}
            body = {"jsonrpc": "2.0", "id": None, "error": error}
            await JSONResponse(body, 429, {"Retry-After": "1"})(scope, receive, send)
        elif scope["method"] == "GET":
            await self._listen(scope, receive, send)
        else:
            self._running[person.id] += 1
            try:
                with self._deployment.context(person, access.scopes) as scope[_CONTEXT]:
                    await self._sessions.handle_request(scope, receive, send)
            finally:
                self._running -= Counter([person.id])

    async def _listen(self, scope: Scope, receive: Receive, send: Send) -> None:
        """An older client's standing stream keeps its session alive, but not its workspace."""
        with anyio.CancelScope() as listener:
            self._listeners.add(listener)
            try:
                await self._sessions.handle_request(scope, receive, send)
            finally:
                self._listeners.discard(listener)
        if listener.cancelled_caught:
            await send({"type": "http.response.body"})


async def _context_of(request: server.Request) -> Context:
    return cast(Context, cast(Request, request.request).scope[_CONTEXT])
