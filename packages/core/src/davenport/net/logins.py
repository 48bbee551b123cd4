"""Remembers a refused login, across processes, so that retries cannot lock an account."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from davenport.config.home import write_private
from davenport.errors import AuthFailed
from davenport.net.credentials import Credential, Credentials
from davenport.text import counted

if TYPE_CHECKING:
    from davenport.workspace import Workspace


REMEMBERED_SECONDS = 15 * 60


class Logins:
    def __init__(self, workspace: Workspace, account: str, credentials: Credentials) -> None:
        self._workspace = workspace
        self._credentials = credentials
        self._note = workspace.config.home.refusals / account
        self._accepted: Credential | None = None
        # Requests with the last token may still be under way when the next is accepted.
        self._worked: deque[Credential] = deque(maxlen=2)
        self._first = asyncio.Lock()

    async def sign_in[T](self, attempt: Callable[[Credential], Awaitable[T]]) -> T:
        credential = await self._credentials.current()
        if credential == self._accepted:
            # If it stops working, a renewed one may follow; a refused request changed nothing.
            with suppress(AuthFailed):
                return await self._try(credential, attempt)
        # Until a credential is known to work, one attempt at a time: forty calls at once must
        # not be forty failed logins.
        async with self._first:
            credential = await self._usable()
            if credential != self._accepted:
                return await self._try(credential, attempt)
        return await self._try(credential, attempt)

    async def _try[T](
        self, credential: Credential, attempt: Callable[[Credential], Awaitable[T]]
    ) -> T:
        try:
            answer = await attempt(credential)
        except AuthFailed:
            if credential == self._accepted:
                self._accepted = None
            if credential.grant and credential in self._worked:
                self._credentials.expire(credential)  # Tokens end; that is no refused login.
            else:
                with suppress(OSError):
                    write_private(self._note, await self._fingerprint(credential))
            raise
        self._accepted = credential
        if credential not in self._worked:
            self._worked.append(credential)
        return answer

    async def _usable(self) -> Credential:
        credential = await self._credentials.current()
        if await self._seconds_barred(credential):
            credential = await self._credentials.renew()
            if seconds := await self._seconds_barred(credential):
                wait = counted(math.ceil(seconds / 60), "minute")
                raise AuthFailed(
                    "The server refused this login. So that the account is not locked, it is not "
                    f"tried again for {wait}, or until the password changes. Ask the person to "
                    "run `davenport doctor`."
                )
        return credential

    async def _seconds_barred(self, credential: Credential) -> float:
        try:
            left = self._note.stat().st_mtime + REMEMBERED_SECONDS - time.time()
            barred = left > 0 and self._note.read_bytes() == await self._fingerprint(credential)
        except OSError:
            return 0
        return left if barred else 0

    async def _fingerprint(self, credential: Credential) -> bytes:
        key = await self._workspace.key()
        return key.sign("login", credential.login, credential.grant or credential.secret).encode()
