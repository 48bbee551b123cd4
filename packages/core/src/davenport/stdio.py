"""Serves one client on stdio, and ends the process soon after that client has gone."""

import asyncio
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

from mcp.server import Server
from mcp.server.stdio import stdio_server

from davenport.server import open_server

WRITES_SECONDS = 5.0
"""How long the writes under way may go on. The journal has the truth about any that is cut off."""
EXIT_SECONDS = 8.0

_LAST_ANSWERS_SECONDS = 0.25


async def serve_stdio(alone: str) -> None:
    loop = asyncio.get_running_loop()
    with suppress(TimeoutError):
        async with asyncio.timeout(None) as grace, open_server(alone, logging=True) as server:
            over = asyncio.Event()
            serving = asyncio.create_task(_serve(server, over))
            if sys.platform != "win32":
                for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
                    loop.add_signal_handler(number, serving.cancel)
            await over.wait()
            grace.reschedule(loop.time() + WRITES_SECONDS)
            _exit_after(EXIT_SECONDS)
    await asyncio.wait([serving], timeout=_LAST_ANSWERS_SECONDS)
    if not serving.done():
        os._exit(0)  # All is closed, but nothing can interrupt the thread that reads stdin.
    if not serving.cancelled():
        serving.result()


async def _serve(server: Server[Any], over: asyncio.Event) -> None:
    try:
        async with stdio_server() as (incoming, outgoing):
            try:
                await server.run(incoming, outgoing, server.create_initialization_options())
            finally:
                over.set()
    except* ConnectionError:
        # The client closed its end of stdout. What was still buffered for it fails once more.
        sys.unraisablehook = lambda _: None
    finally:
        over.set()


def _exit_after(seconds: float) -> None:
    """Python would wait for every thread, and one may be downloading or waiting for a lock."""
    timer = threading.Timer(seconds, os._exit, [0])
    timer.daemon = True
    timer.start()
