"""pymap, holding its mail in memory.

Its command line installs signal handlers, which asyncio lacks on Windows, so this builds the
server from its internal classes. That is why the version is pinned.
"""

import asyncio
import logging
from argparse import Namespace
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

from anyio.from_thread import start_blocking_portal
from proxyprotocol.sock import SocketInfo
from pymap.backend.dict import Config, Login
from pymap.imap import IMAPServer
from pymap.user import UserMetadata
from pysasl.hashing import Cleartext

from davenport_demo.servers import LOOPBACK, silence


@dataclass(frozen=True)
class ImapServer:
    port: int
    _login: Login

    def add_user(self, name: str, password: str) -> None:
        self._login.users_dict[name] = UserMetadata(self._login.config, name, password=password)


@contextmanager
def serve_imap() -> Iterator[ImapServer]:
    silence("pymap")
    # pymap goes on answering a client that has left, and asyncio warns of each line.
    logging.getLogger("asyncio").setLevel(logging.ERROR)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(_listen()) as server:
        yield server


@asynccontextmanager
async def _listen() -> AsyncIterator[ImapServer]:
    arguments = Namespace(
        host=LOOPBACK,
        port=0,
        debug=False,
        cert=None,
        key=None,
        tls=False,
        proxy_protocol=None,
        demo_data=False,
        demo_user="",
        demo_password="",
    )
    config = Config.from_args(arguments, hash_context=Cleartext())
    config.apply_context()
    login = Login(config)
    server = IMAPServer(login, config)

    async def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # pymap's own way starts a task that nothing holds, and the collector ends it mid-session.
        await server(reader, writer, SocketInfo.get(writer, None))

    listener = await asyncio.start_server(accept, LOOPBACK, 0)
    try:
        yield ImapServer(listener.sockets[0].getsockname()[1], login)
    finally:
        listener.close()
