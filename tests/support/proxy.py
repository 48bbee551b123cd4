"""A TCP proxy on loopback that counts round trips and bytes, adds latency and can fail."""

import asyncio
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from anyio.from_thread import start_blocking_portal

HOST = "127.0.0.1"


@dataclass
class _Link:
    depth: int


class Proxy:
    """Forwards `self.port` to `target`, taking `latency` seconds for a round trip.

    `round_trips` is the longest chain of requests in which each was sent after an answer to the
    one before had arrived, over all connections. Pipelined and parallel requests thus count once,
    provided that the latency outlasts the gaps between them. The TCP handshake is delayed, but
    counted only in `connections`.
    """

    def __init__(self, target, latency=0.0, env_at=None):
        self.latency = latency
        self.down = False
        self._target = target
        self._env_at = env_at
        self._clients = {}
        self._asked = self._answered = 0
        self.reset()

    def reset(self):
        self.connections = self.bytes_down = 0
        self.sent = bytearray()
        self._start = self._answered = self._asked

    @property
    def round_trips(self):
        return self._asked - self._start

    @property
    def still_open(self):
        """As the clients see it: a close reaches the server only after the latency."""
        return sum(
            not (reader.at_eof() or reader.exception()) for reader in [*self._clients.values()]
        )

    @property
    def bytes_up(self):
        return len(self.sent)

    @property
    def env(self):
        return self._env_at(self.port)

    def cut(self):
        """Drop every open connection. Set `down` first to refuse new ones too."""
        self._portal.call(self._cut)

    def __enter__(self):
        self._stack = ExitStack()
        self._portal = self._stack.enter_context(start_blocking_portal())
        listener = self._portal.call(asyncio.start_server, self._serve, HOST, 0)
        self._stack.callback(self.cut)
        self._stack.callback(self._portal.call, listener.close)
        self.port = listener.sockets[0].getsockname()[1]
        return self

    def __exit__(self, *_):
        self._stack.close()

    def _cut(self):
        for writer in self._clients:
            writer.transport.abort()

    async def _serve(self, from_client, to_client):
        if self.down:
            to_client.transport.abort()
            return
        self.connections += 1
        self._clients[to_client] = from_client
        link = _Link(self._answered)
        with suppress(OSError, asyncio.CancelledError):
            await asyncio.sleep(self.latency)
            from_server, to_server = await asyncio.open_connection(HOST, self._target)
            await asyncio.gather(
                self._pump(from_client, to_server, lambda data: self._request(link, data)),
                self._pump(from_server, to_client, lambda data: self._answer(link, data)),
            )
        del self._clients[to_client]
        to_client.close()

    def _request(self, link, data):
        self.sent += data
        link.depth = self._answered + 1
        self._asked = max(self._asked, link.depth)
        return 0

    def _answer(self, link, data):
        self.bytes_down += len(data)
        return link.depth

    async def _pump(self, reader, writer, count):
        clock = asyncio.get_running_loop().time
        in_flight = asyncio.Queue()

        async def receive():
            with suppress(OSError):
                while data := await reader.read(1 << 18):
                    in_flight.put_nowait((clock() + self.latency / 2, count(data), data))
            in_flight.put_nowait(None)

        receiving = asyncio.create_task(receive())
        try:
            while packet := await in_flight.get():
                due, depth, data = packet
                await asyncio.sleep(due - clock())
                self._answered = max(self._answered, depth)
                writer.write(data)
                await writer.drain()
        finally:
            receiving.cancel()
            writer.close()
