"""A proxy that knows which HTTP and IMAP requests write, and lets a fault loose on one of them."""

import asyncio
import re
from contextlib import suppress

HOST = "127.0.0.1"


class Http:
    _WRITE = re.compile(rb"(PUT|DELETE|MOVE|MKCALENDAR|PROPPATCH|PATCH) |POST \S+/create ")

    async def read(self, reader):
        head = await reader.readuntil(b"\r\n\r\n")
        length = re.search(rb"(?i)\ncontent-length: (\d+)", head)
        return head + await reader.readexactly(int(length[1]) if length else 0)

    def writes(self, request):
        return self._WRITE.match(request)

    def before_answer(self, request, heard):
        """What the server said ahead of its answer, or None while there is no answer."""
        return b""

    def refusal(self, request, status, code):
        return b"HTTP/1.1 %d No\r\nContent-Length: 0\r\nConnection: close\r\n\r\n" % status


class Imap:
    _WRITE = re.compile(rb"\S+ (UID (STORE|MOVE|COPY|EXPUNGE)|APPEND|CREATE|RENAME|SUBSCRIBE) ")

    async def read(self, reader):
        request = line = await reader.readuntil(b"\r\n")
        while literal := re.search(rb"\{(\d+)\+\}\r\n$", line):
            request += await reader.readexactly(int(literal[1]))
            request += (line := await reader.readuntil(b"\r\n"))
        return request

    def writes(self, request):
        return self._WRITE.match(request)

    def before_answer(self, request, heard):
        answer = re.search(rb"(?m)^%s .*\n" % request.split()[0], heard)
        return heard[: answer.start()] if answer else None

    def refusal(self, request, status, code):
        return b"%s NO [%s] Not now.\r\n" % (request.split()[0], code.encode())


class Write:
    """A writing request that the proxy holds. Nothing happens to it but what the fault does."""

    def __init__(self, proxy, link, request):
        self.proxy = proxy
        self._link = link
        self._request = request
        self._heard = self._preamble = b""

    async def land(self):
        """Let the server carry it out, and keep the answer."""
        self._link.held = asyncio.Queue()
        self.proxy.delivered.append(self._request)
        self._link.to_server.write(self._request)
        self._preamble = None
        while self._preamble is None:
            self._heard += await self._link.held.get()
            self._preamble = self.proxy.dialect.before_answer(self._request, self._heard)

    async def send_half(self):
        self._link.held = asyncio.Queue()
        self._link.to_server.write(self._request[: len(self._request) // 2])
        self._link.to_server.write_eof()
        while await self._link.held.get():
            pass

    def answer(self):
        held, self._link.held = self._link.held, None
        while not held.empty():
            self._heard += held.get_nowait()
        self._link.to_client.write(self._heard)

    def refuse(self, status, code):
        """Answer in the server's place, with an HTTP status or an IMAP response code."""
        refusal = self.proxy.dialect.refusal(self._request, status, code)
        self._link.to_client.write(self._preamble + refusal)
        if isinstance(self.proxy.dialect, Imap):
            self._link.held = None

    def drop(self):
        self._link.close()


class _Link:
    def __init__(self, to_client, to_server):
        self.to_client, self.to_server = to_client, to_server
        self.held = None
        """A queue that takes what the server says, in the client's place."""

    async def relay(self, from_server, proxy):
        with suppress(OSError):
            while data := await from_server.read(1 << 18):
                hear = self.held.put_nowait if self.held else self.to_client.write
                hear(proxy.censor(data))
        if self.held:
            self.held.put_nowait(b"")
        else:
            self.close()

    def close(self):
        self.to_client.close()
        self.to_server.close()


class FaultProxy:
    """Runs on the test's event loop, so a blocking client must go to the server directly."""

    def __init__(self, target, dialect):
        self.dialect = dialect
        self.down = False
        """Whether it ends each connection at its next request."""
        self.watch = None
        """An async function that sees every request first, and may change it or hold it up."""
        self.censor = bytes
        """A function that may change what the server says."""
        self._target = target
        self._tasks = set()
        self._network = object()
        self.arm(None)

    def arm(self, fault, spare=0):
        """`fault`, an async function of a Write, gets the write after the next `spare`."""
        self._fault, self._spare = fault, spare
        self.delivered = []
        self.struck = asyncio.Event()

    def change_network(self):
        """The connections that are open hear nothing ever again, as after a change of Wi-Fi."""
        self._network = object()

    async def __aenter__(self):
        self._listener = await asyncio.start_server(self._accept, HOST, 0)
        self.port = self._listener.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._listener.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _accept(self, from_client, to_client):
        task = asyncio.create_task(self._serve(from_client, to_client))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, from_client, to_client):
        from_server, to_server = await asyncio.open_connection(HOST, self._target)
        link, network = _Link(to_client, to_server), self._network
        relaying = asyncio.create_task(link.relay(from_server, self))
        try:
            with suppress(OSError, asyncio.IncompleteReadError):
                while (request := await self.dialect.read(from_client)) and not self.down:
                    request = await self.watch(request) if self.watch else request
                    if network is self._network:
                        await self._pass_on(link, request)
        finally:
            relaying.cancel()
            link.close()

    async def _pass_on(self, link, request):
        if self.dialect.writes(request):
            if self._fault and len(self.delivered) == self._spare:
                fault, self._fault = self._fault, None
                await fault(Write(self, link, request))
                self.struck.set()
                return
            self.delivered.append(request)
        link.to_server.write(request)
