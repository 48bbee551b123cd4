"""Prometheus metrics and the request log. Every label is a name of ours, never a caller's."""

import logging
import time
from collections.abc import Callable, Collection
from typing import Any

from mcp.server import ServerRequestContext
from mcp.server.context import CallNext, HandlerResult
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

log = logging.getLogger(__name__)

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 45)


class Metrics:
    def __init__(self, tools: Collection[str], open_workspaces: Callable[[], int]) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        ours: dict[str, Any] = {"namespace": "davenport", "registry": self.registry}
        self.jobs = Counter("rule_passes", "Passes of one person's rules.", ["outcome"], **ours)
        self._requests = Counter("http_requests", "HTTP requests.", ["route", "status"], **ours)
        self._calls = Counter("tool_calls", "Tool calls.", ["tool", "outcome"], **ours)
        self._seconds = Histogram("tool_seconds", "Their time.", ["tool"], buckets=_SECONDS, **ours)
        Gauge("open_workspaces", "People in memory.", **ours).set_function(open_workspaces)
        self._tools = tools

    async def around_mcp(
        self, ctx: ServerRequestContext[Any, Any], call_next: CallNext
    ) -> HandlerResult:
        tool = (ctx.params or {}).get("name")
        if ctx.method != "tools/call" or not isinstance(tool, str) or tool not in self._tools:
            return await call_next(ctx)
        outcome = "error"
        try:
            with self._seconds.labels(tool).time():
                result = await call_next(ctx)
            failed = isinstance(result, dict) and result.get("isError")
            outcome = "error" if failed else "ok"
            return result
        finally:
            self._calls.labels(tool, outcome).inc()

    def around_http(self, app: ASGIApp) -> ASGIApp:
        async def counted(scope: Scope, receive: Receive, send: Send) -> None:
            started, status = time.perf_counter(), 500

            async def watch(message: Message) -> None:
                nonlocal status
                status = message.get("status", status)
                await send(message)

            try:
                await app(scope, receive, watch)
            finally:
                # The route's pattern, since a path may hold a link's secret.
                route = getattr(scope.get("route"), "path", "other")
                self._requests.labels(route, status).inc()
                log.debug("%s %s %.0f ms", route, status, (time.perf_counter() - started) * 1000)

        return counted
