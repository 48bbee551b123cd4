"""Davenport on embedded servers that hold an invented person's week."""

import asyncio
import signal
import subprocess
import sys

# -P: a module in the current folder must not stand in for one of ours.
_SERVE = (sys.executable, "-P", "-m", "davenport", "serve")


def run(serve: bool) -> None:
    """Show the week as fetched over MCP or, with `serve`, be an MCP server on it."""
    from davenport_demo.environment import environment
    from davenport_demo.report import show
    from davenport_demo.stage import stage

    # Clients end a server with SIGTERM, and the temporary folder must still go.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with stage() as settings:
        if serve:
            sys.exit(subprocess.call(_SERVE, env=environment(settings, preferences=True)))
        asyncio.run(show(_SERVE, environment(settings, preferences=False)))
