"""What the SDK's handlers ask of an authorization server. They check PKCE and the redirect."""

import base64
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

from mcp.server.auth.provider import (
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken

from davenport.errors import NotConfigured
from davenport_hosted.deployment import Deployment
from davenport_hosted.oauth.clients import Client, Clients, destination
from davenport_hosted.oauth.grants import Access, Grant, Held
from davenport_hosted.store import EVERYONE

REQUEST_SECONDS = 30 * 60
"""Time enough to go and make an app password."""

_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")
_SEALED_FOR = "authorization request"


class Code(AuthorizationCode):
    held: Held


class Refresh(RefreshToken):
    held: Held


@dataclass(frozen=True)
class Application:
    """A client's request for access, on its way through the person's browser."""

    client: Client
    params: AuthorizationParams

    @property
    def destination(self) -> str:
        return destination(self.params.redirect_uri)


class Authority(OAuthAuthorizationServerProvider[Code, Refresh, Access]):
    def __init__(self, deployment: Deployment) -> None:
        self._origin = deployment.origin
        self._key = deployment.shared.store.key
        self._grants = deployment.grants
        self._clients = Clients(deployment.shared.store.records(EVERYONE, "clients"))

    async def get_client(self, client_id: str) -> Client | None:
        return await self._clients.get(client_id)

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        await self._clients.register(client_info)

    async def authorize(
        self, client: OAuthClientInformationFull, params: AuthorizationParams
    ) -> str:
        """The request travels sealed in the URL, so that a stranger's costs no storage."""
        if not _CHALLENGE.fullmatch(params.code_challenge):
            raise AuthorizeError("invalid_request", "code_challenge must be a SHA-256 hash.")
        ours = (self._grants.resource, self._origin)
        if params.resource and params.resource.rstrip("/").lower() not in ours:
            raise AuthorizeError("invalid_target", f"The only resource here is {ours[0]}.")
        request = [client.client_id, params.model_dump(mode="json"), time.time() + REQUEST_SECONDS]
        sealed = base64.urlsafe_b64encode(self._key.seal(request, _SEALED_FOR)).decode()
        return f"{self._origin}/consent?request={sealed.rstrip('=')}"

    async def application(self, sealed: str) -> Application | None:
        """None unless `authorize` sealed it, and recently."""
        try:
            opened = self._key.unseal(base64.urlsafe_b64decode(sealed + "=="), _SEALED_FOR)
        except ValueError, NotConfigured:
            return None
        client_id, params, expires = opened
        if time.time() > expires or not (client := await self._clients.get(client_id)):
            return None
        return Application(client, AuthorizationParams.model_validate(params))

    async def allow(self, application: Application, person: str, scopes: Sequence[str]) -> str:
        """Where to send the browser."""
        client, resource = application.client, self._grants.resource
        grant = Grant(client.client_id, client.label, application.destination, scopes, resource)
        checked = {"code_challenge", "redirect_uri", "redirect_uri_provided_explicitly"}
        request = application.params.model_dump(mode="json", include=checked)
        return self._back(application, code=await self._grants.begin(person, grant, request))

    def deny(self, application: Application) -> str:
        return self._back(application, error="access_denied")

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> Code | None:
        if not (held := await self._grants.held(self._grants.codes, authorization_code)):
            return None
        return Code(
            code=authorization_code,
            scopes=list(held.grant.scopes),
            expires_at=held.grant.granted + self._grants.codes.seconds,
            client_id=held.grant.client_id,
            held=held,
            **held.value["request"],
        )

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: Code
    ) -> OAuthToken:
        await self._clients.keep(client.client_id)
        code = authorization_code
        return await self._grants.exchange(code.code, code.held, code.scopes)

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> Refresh | None:
        if not (held := await self._grants.held(self._grants.refresh_tokens, refresh_token)):
            return None
        return Refresh(
            token=refresh_token,
            client_id=held.grant.client_id,
            scopes=list(held.grant.scopes),
            held=held,
        )

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: Refresh, scopes: list[str]
    ) -> OAuthToken:
        await self._clients.keep(client.client_id)
        return await self._grants.exchange(refresh_token.token, refresh_token.held, scopes)

    async def load_access_token(self, token: str) -> Access | None:
        return await self._grants.access(token)

    async def verify_token(self, token: str) -> Access | None:
        return await self._grants.access(token)

    async def revoke_token(self, token: Access | Refresh) -> None:
        if isinstance(token, Access):
            await self._grants.revoke(token.person.id, token.grant)
        else:
            await self._grants.revoke(token.held.person.id, token.held.grant.id)

    def _back(self, application: Application, **answer: str) -> str:
        params = application.params
        return construct_redirect_uri(str(params.redirect_uri), state=params.state, **answer)
