"""A secret on the clipboard, for 45 seconds or until this process ends.

It is taken off only if it is still there: what the person copied since is theirs.
"""

import asyncio
import hashlib
import signal
import sys
import threading
from contextlib import suppress

from davenport import Forbidden

SECONDS = 45


class _Clipboard:
    """There is one for the machine, so there is one of these for all accounts."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: bytes | None = None
        """A hash: the secret itself is not kept."""
        self._timer: threading.Timer | None = None

    async def hold(self, secret: str) -> None:
        self._clear_on_termination()
        await asyncio.to_thread(self._put, secret)

    async def close(self) -> None:
        if self._held:
            await asyncio.to_thread(self._clear)

    def _put(self, secret: str) -> None:
        import copykitten

        with self._lock:
            try:
                copykitten.copy(secret)
            except copykitten.CopykittenError:
                raise Forbidden(
                    "Nothing was copied: no clipboard can be reached from here. On Linux, the "
                    "client must pass DISPLAY on to this server."
                ) from None
            if self._timer:
                self._timer.cancel()
            self._held = _hash(secret)
            self._timer = threading.Timer(SECONDS, self._clear)
            self._timer.daemon = True
            self._timer.start()

    def _clear(self) -> None:
        import copykitten

        with self._lock, suppress(copykitten.CopykittenError):  # It is empty, or holds no text.
            held, self._held = self._held, None
            if held and _hash(copykitten.paste()) == held:
                copykitten.clear()

    def _clear_on_termination(self) -> None:
        """These signals end a process without closing its accounts. Windows gives no warning."""
        if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
            return
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is signal.SIG_DFL:
                asyncio.get_running_loop().add_signal_handler(number, self._terminate, number)

    def _terminate(self, number: int) -> None:
        self._clear()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()


clipboard = _Clipboard()
