"""Clients that registered themselves. Anyone may, so a registration grants nothing."""

import re
from dataclasses import dataclass

from mcp.server.auth.provider import RegistrationError
from mcp.shared.auth import OAuthClientInformationFull
from pydantic import AnyUrl

from davenport.config.values import is_loopback
from davenport.storage.records import Records
from davenport.untrusted import one_line

UNUSED_SECONDS = 7 * 86_400
USED_SECONDS = 400 * 86_400

_ID = re.compile(r"[0-9a-f-]{36}")
_NO_APP = {
    "about",
    "blob",
    "data",
    "file",
    "filesystem",
    "ftp",
    "javascript",
    "vbscript",
    "view-source",
    "ws",
    "wss",
}


class Client(OAuthClientInformationFull):
    @property
    def label(self) -> str:
        """Its own claim, which nobody has checked."""
        return one_line(self.client_name or "", 60) or "An unnamed client"

    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        """Any may be asked for: the person decides, and unknown ones are left out there."""
        return (requested_scope or "").split() or None


@dataclass(frozen=True)
class Clients:
    records: Records

    async def get(self, id: str) -> Client | None:
        stored = await self.records.get(id) if _ID.fullmatch(id) else None
        return Client.model_validate(stored) if stored else None

    async def register(self, client: OAuthClientInformationFull) -> None:
        if not all(map(_is_safe_return, client.redirect_uris or ())):
            raise RegistrationError(
                "invalid_redirect_uri",
                "Use https, http on loopback or an app's own scheme, with no fragment or user.",
            )
        stored = client.model_dump(mode="json", exclude_none=True)
        await self.records.put(client.client_id, stored, seconds=UNUSED_SECONDS)

    async def keep(self, id: str) -> None:
        await self.records.extend(id, USED_SECONDS)


def destination(uri: AnyUrl) -> str:
    """Where the browser returns to, as a person can judge it."""
    if uri.scheme not in ("http", "https"):
        return f"the app on this device that opens {uri.scheme}: links"
    if is_loopback(uri.host or ""):
        return f"a program on this device ({uri.host}:{uri.port})"
    return str(uri.host)


def _is_safe_return(uri: AnyUrl) -> bool:
    if uri.fragment is not None or uri.username or uri.password or uri.scheme in _NO_APP:
        return False
    return uri.scheme != "http" or is_loopback(uri.host or "")
