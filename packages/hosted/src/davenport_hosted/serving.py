"""The process: it listens, serves, and on a signal finishes the calls that it has begun."""

import asyncio
import signal
import socket
import sys
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress

import uvicorn
from sse_starlette.sse import AppStatus

from davenport.calls import DEADLINE_SECONDS
from davenport.errors import ConfigError
from davenport.logs import start_logging
from davenport_hosted.app import build_app
from davenport_hosted.deployment import Deployment, open_deployment
from davenport_hosted.endpoint import Endpoint
from davenport_hosted.settings import MCP_PATH
from davenport_hosted.upkeep import keep_up

_THREADS = 32
"""More than asyncio's default, so that a few people's long queries hold up nobody else."""
_OPEN_FILES = 10_240


class Server(uvicorn.Server):
    def __init__(self, deployment: Deployment, endpoint: Endpoint) -> None:
        self.deployment = deployment
        self._endpoint = endpoint
        # Otherwise a signal cuts every event stream, also those that carry a running call.
        AppStatus.disable_automatic_graceful_drain()  # type: ignore[no-untyped-call]
        config = uvicorn.Config(
            build_app(deployment, endpoint),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=130,  # Longer than a proxy's, so that it is the one to hang up.
            timeout_graceful_shutdown=int(DEADLINE_SECONDS) + 2,
        )
        super().__init__(config)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._endpoint.dismiss_listeners()
        await super().shutdown(sockets)


@asynccontextmanager
async def open_server(host: str, port: int) -> AsyncIterator[Server]:
    """The server that the environment describes, for a socket at that address."""
    async with open_deployment(host, port) as deployment:
        endpoint = Endpoint(deployment)
        async with endpoint.running():
            upkeep = asyncio.create_task(keep_up(deployment))
            try:
                yield Server(deployment, endpoint)
            finally:
                upkeep.cancel()
                await asyncio.wait([upkeep])


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise ConfigError(f"Cannot listen on {host}, port {port}: {error}") from None
    # asyncio sets this only on sockets of its own making; without it an answer can take 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def run(host: str, port: int) -> None:
    start_logging()
    _allow_open_files()
    with listen(host, port) as listener:
        asyncio.run(_serve(host, listener))


async def _serve(host: str, listener: socket.socket) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
    async with open_server(host, listener.getsockname()[1]) as server:
        deployment = server.deployment
        if deployment.shared.config.bare.debug:
            start_logging(debug=True)
        if not deployment.people.roster:
            print(
                "davenport: DAVENPORT_ALLOWED_USERS is empty: nobody can sign in.", file=sys.stderr
            )
        # uvicorn raises the signal again when it is done, which would skip our own closing.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        print(f"davenport: Serving {deployment.origin}{MCP_PATH}", file=sys.stderr)
        await server.serve([listener])


def _allow_open_files() -> None:
    """An active person has about 25, and the usual soft limit is 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
