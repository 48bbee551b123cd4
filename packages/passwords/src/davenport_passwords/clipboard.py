"""A secret on the clipboard, for 45 seconds or until this process ends.

It is taken off only if it is still there: what the person copied since is theirs.
"""

import asyncio
import hashlib
import signal
import sys
import threading
from contextlib import suppress
from typing import Any, ClassVar

from davenport import Account, Forbidden

SECONDS = 45


class _Copy:
    """One secret put on the clipboard. Only its hash is kept."""

    # The machine has one clipboard, however many accounts there are.
    _lock: ClassVar = threading.Lock()
    _latest: ClassVar[_Copy | None] = None

    def __init__(self, secret: str) -> None:
        self._hash = _hash(secret)

    def put(self, secret: str) -> None:
        import copykitten

        with self._lock:
            try:
                copykitten.copy(secret)
            except copykitten.CopykittenError:
                raise Forbidden(
                    "Nothing was copied: no clipboard can be reached from here. On Linux, the "
                    "client must pass DISPLAY on to this server."
                ) from None
            _Copy._latest = self

    def clear(self) -> None:
        import copykitten

        with self._lock, suppress(copykitten.CopykittenError):  # It is empty, or holds no text.
            if _Copy._latest is self:
                _Copy._latest = None
                if _hash(copykitten.paste()) == self._hash:
                    copykitten.clear()

    @classmethod
    def clear_and_terminate(cls, number: int) -> None:
        if cls._latest:
            cls._latest.clear()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)


async def hold(account: Account[Any], secret: str) -> None:
    _clear_on_termination()
    copy = _Copy(secret)
    # Arranged first, so that a call cancelled halfway leaves nothing behind.
    expiry = account.spawn(_expire(copy), linger=True)
    try:
        await asyncio.to_thread(copy.put, secret)
    except Forbidden:
        expiry.cancel()
        raise


async def _expire(copy: _Copy) -> None:
    try:
        await asyncio.sleep(SECONDS)
    finally:  # Closing the account cancels the wait.
        await asyncio.to_thread(copy.clear)


def _clear_on_termination() -> None:
    """These signals end a process without closing its accounts. Windows gives no warning."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        return
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            asyncio.get_running_loop().add_signal_handler(number, _Copy.clear_and_terminate, number)


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()
