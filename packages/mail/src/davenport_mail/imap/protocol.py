"""aioimaplib's protocol, mended. No other module imports the library.

Its own framing recurses for each line, takes quadratic time and drops `* ` from inside data; its
routing loses responses, allows no pipelining and logs what passes. Both are replaced here.
"""

import asyncio
import socket
import ssl
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from aioimaplib import IMAP4ClientProtocol

from davenport_mail.imap.commands import Command
from davenport_mail.imap.responses import Framer, Oversized, ProtocolError, Reply, Response

SILENCE_SECONDS = 25
MAX_EXCHANGE_BYTES = 400 << 20

_WRITE_BYTES = 1 << 18


@dataclass
class _Pending:
    untagged: list[Response] = field(default_factory=list)
    done: Response | None = None


class Protocol(IMAP4ClientProtocol):  # type: ignore[misc]
    """One connection. After any failure, time-out or cancellation it is closed for good."""

    transport: asyncio.Transport
    capabilities: set[str]

    def __init__(self) -> None:
        super().__init__(asyncio.get_running_loop())
        self.has_selected = False
        self.examined: tuple[bytes, Reply] | None = None
        """The folder that is open for reading, and the reply that opened it."""
        self._framer = Framer()
        self._pending: dict[bytes, _Pending] = {}
        self._greeting: Response | None = None
        self._failure: Exception | None = None
        self._may_continue = False
        self._received = 0
        self._activity = asyncio.Event()

    @property
    def is_open(self) -> bool:
        return self._failure is None

    async def greeting(self) -> Response:
        while self._greeting is None:
            await self._hear()
        return self._greeting

    async def run(self, commands: Sequence[Command]) -> list[Reply]:
        """Send all the commands at once, and wait for every reply."""
        tags = [self.new_tag().encode() for _ in commands]
        wire = [c.chunks(tag, self.capabilities) for c, tag in zip(commands, tags, strict=True)]
        waiting = [_Pending() for _ in tags]
        self._pending, self._received = dict(zip(tags, waiting, strict=True)), 0
        try:
            await self._send(wire, waiting)
            while self._pending:
                await self._hear()
                if self._may_continue:  # A challenge that explains a refused token.
                    self._may_continue = False
                    self._write(b"\r\n")
        except BaseException:
            self.abort()
            raise
        return [Reply(pending.done, pending.untagged) for pending in waiting if pending.done]

    async def start_tls(self, context: ssl.SSLContext, host: str) -> None:
        # Whatever came before the handshake could have been written by anyone on the path.
        self._framer, self.capabilities = Framer(), set()
        self.transport = await self.loop.start_tls(
            self.transport, self, context, server_hostname=host
        )

    def log_out(self) -> None:
        if self.is_open:
            self._write(self.new_tag().encode() + b" LOGOUT\r\n")
        self.abort()

    def abort(self, failure: Exception | None = None) -> None:
        self._failure = self._failure or failure or ConnectionResetError()
        self._activity.set()
        self.transport.abort()

    def data_received(self, data: bytes) -> None:
        self._activity.set()
        self._received += len(data)
        try:
            if self._received > MAX_EXCHANGE_BYTES:
                raise Oversized(MAX_EXCHANGE_BYTES)
            for response in self._framer.feed(data):
                self._route(response)
        except ProtocolError as error:
            self.abort(error)

    def connection_lost(self, exc: Exception | None) -> None:
        self._failure = self._failure or exc or ConnectionResetError()
        self._activity.set()

    def resume_writing(self) -> None:
        self._activity.set()

    async def _send(self, wire: list[list[bytes]], waiting: list[_Pending]) -> None:
        unsent: list[bytes] = []
        for (first, *rest), pending in zip(wire, waiting, strict=True):
            unsent.append(first)
            for chunk in rest:
                await self._flush(unsent)
                while not (self._may_continue or pending.done):
                    await self._hear()
                if pending.done:
                    break
                self._may_continue = False
                unsent.append(chunk)
        await self._flush(unsent)

    async def _flush(self, unsent: list[bytes]) -> None:
        """In pieces, so that a slow upload of a large draft does not count as silence."""
        data = b"".join(unsent)
        unsent.clear()
        for start in range(0, len(data), _WRITE_BYTES):
            while self.transport.get_write_buffer_size() > 4 * _WRITE_BYTES:
                await self._hear()
            self._write(data[start : start + _WRITE_BYTES])

    def _write(self, data: bytes) -> None:
        if self._failure:
            raise self._failure
        self.transport.write(data)
        if sys.platform == "linux":
            # Cyrus holds back its second answer until we acknowledge the first, 40 ms late.
            with suppress(OSError, AttributeError):  # It may just have closed.
                tcp = self.transport.get_extra_info("socket")
                tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    async def _hear(self) -> None:
        if self._failure:
            raise self._failure
        self._activity.clear()
        async with asyncio.timeout(SILENCE_SECONDS):
            await self._activity.wait()

    def _route(self, response: Response) -> None:
        line = response.line
        if self._greeting is None:
            self._greeting = response
        elif line.startswith(b"*"):
            for oldest in self._pending.values():
                oldest.untagged.append(response)
                break
        elif line.startswith(b"+"):
            self._may_continue = True
        elif pending := self._pending.pop(line.partition(b" ")[0], None):
            pending.done = response
        else:
            raise ProtocolError("A response answers no command")
