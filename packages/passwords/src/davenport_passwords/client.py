"""HTTP to the Passwords app. A reply's body is inspected here, and an error's goes no further."""

import json
from typing import Any

from davenport import (
    Account,
    Conflict,
    DavenportError,
    Forbidden,
    InvalidInput,
    NotConfigured,
    NotFound,
    OutcomeUnknown,
    Response,
    Unreachable,
)
from davenport_passwords.settings import VaultSettings

_SESSION = "x-api-session"
# An error's `id` is fixed for its message.
_OUTDATED_REVISION = "9c5d2ad8"
_HTTPS_REQUIRED = "6304571a"
_UNKNOWN_TAG = "57b4fe05"


class Locked(Unreachable):
    """The vault is encrypted and this session is not unlocked. The request did nothing."""


class PassphraseRefused(Forbidden):
    pass


class Client:
    def __init__(self, account: Account[VaultSettings]) -> None:
        base = f"{account.settings.url}/index.php/apps/passwords/api/1.0/"
        self._http = account.http(base, refuses_login=_refuses_login)
        self._host = account.settings.endpoint
        self._token = ""
        self.unlocks = 0

    async def read(self, route: str, body: object = None) -> Any:
        return await self._send("GET" if body is None else "POST", route, body, once=False)

    async def write(self, method: str, route: str, body: object) -> Any:
        return await self._send(method, route, body, once=True)

    async def _send(self, method: str, route: str, body: object, *, once: bool) -> Any:
        headers = {"Accept": "application/json", "Content-Type": "application/json"}
        if self._token:
            headers[_SESSION] = self._token
        unlocks = self.unlocks
        content = b"" if body is None else json.dumps(body).encode()
        send = self._http.write if once else self._http.read
        response = await send(method, route, headers=headers, content=content)
        # A late reply to a request from before an unlock names a session that is still locked.
        if unlocks == self.unlocks:
            self._token = response.headers.get(_SESSION, self._token)
        answer = _parse(response)
        if once and response.status in (200, 201) and answer is None:
            raise OutcomeUnknown(f"The answer of {self._host} to a write could not be read.")
        if response.status not in (200, 201) or answer is None:
            raise self._failure(route, response.status, answer)
        if route == "session/open":
            self.unlocks += 1
        return answer

    def _failure(self, route: str, status: int, answer: Any) -> DavenportError:
        error = answer.get("id") if isinstance(answer, dict) else None
        if status == 412:
            return Locked("The vault's session ended, and nothing was changed. Call again.")
        if route == "session/open" and status in (401, 403):
            return PassphraseRefused("The server refused the master passphrase.")
        if status == 409 or error == _OUTDATED_REVISION:
            return Conflict("It was changed or trashed elsewhere just now. Look again first.")
        if error == _UNKNOWN_TAG:  # The server notices this only after it has saved the entry.
            return OutcomeUnknown("A tag was deleted just as the entry was being saved.")
        if error == _HTTPS_REQUIRED:
            return Forbidden(
                f"{self._host} believes that it is reached over plain HTTP. Its administrator "
                "must set Nextcloud's `overwriteprotocol` or `trusted_proxies`."
            )
        if status == 404 and answer is not None:
            kind = "entry" if route.startswith("password/") else route.partition("/")[0]
            return NotFound(f"The vault has no {kind} with that id. List or search for it.")
        if status in (200, 404, 405):
            return NotConfigured(
                f"No Passwords app answers at {self._host}. Ask the person to check NEXTCLOUD_URL, "
                "and that the app is enabled."
            )
        if status >= 500:
            return Unreachable(f"{self._host} failed (HTTP {status}). Try again later.")
        refusal = InvalidInput if status == 400 else Forbidden
        return refusal(f"The Passwords app refused the request (HTTP {status}).")


def _parse(response: Response) -> Any:
    try:
        return json.loads(response.content)
    except ValueError:
        return None


def _refuses_login(response: Response) -> bool:
    """A 401 with an `id` comes from the app: the login was fine, the master passphrase was not."""
    if response.status != 401:
        return False
    return not (isinstance(answer := _parse(response), dict) and "id" in answer)
