"""The client's side of OAuth 2: the code flow with PKCE (RFC 7636), and refreshing."""

import secrets
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from oauthlib.oauth2 import OAuth2Error, WebApplicationClient

from davenport.errors import AuthFailed, Unreachable
from davenport.net.http import fetch

_USUAL_LIFETIME_SECONDS = 3600
_HEADERS = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
_CLIENT_REFUSED = "does not accept the OAuth client. Check its id and its secret"
_REFUSALS = {
    "invalid_client": _CLIENT_REFUSED,
    "unauthorized_client": _CLIENT_REFUSED,
    "invalid_request": _CLIENT_REFUSED,  # Google's answer to a missing client secret.
    "invalid_scope": "does not grant that access to the OAuth client. Check its permissions",
    "access_denied": "says that access was declined, by you or by your organisation",
}
_ENDED = "says that the sign-in has expired or was revoked"


@dataclass(frozen=True)
class Tokens:
    access: str = field(repr=False)
    refresh: str = field(repr=False)
    """Empty if the earlier one stays valid."""
    seconds: float


@dataclass(frozen=True)
class Consent:
    """One visit of the person to the authority's page."""

    redirect_uri: str
    state: str = field(default_factory=secrets.token_urlsafe, repr=False)
    verifier: str = field(default_factory=lambda: secrets.token_urlsafe(48), repr=False)


@dataclass(frozen=True)
class OAuthClient:
    token_url: str
    id: str
    secret: str | None = field(repr=False)
    tls: ssl.SSLContext

    def consent_url(self, url: str, consent: Consent, parameters: Mapping[str, str]) -> str:
        client = WebApplicationClient(self.id)
        return client.prepare_request_uri(
            url,
            redirect_uri=consent.redirect_uri,
            state=consent.state,
            code_challenge=client.create_code_challenge(consent.verifier, "S256"),
            code_challenge_method="S256",
            **parameters,
        )

    async def redeem(self, consent: Consent, query: str) -> Tokens:
        """`query` is what the browser brought back to the redirect URI."""
        client = WebApplicationClient(self.id)
        try:
            # oauthlib wants https here, though RFC 8252 sends the browser to http on loopback.
            client.parse_request_uri_response(f"https://localhost/?{query}", consent.state)
        except OAuth2Error as error:
            raise self._refusal(error) from None
        body = client.prepare_request_body(
            redirect_uri=consent.redirect_uri,
            code_verifier=consent.verifier,
            client_secret=self.secret,
        )
        return await self._ask(body)

    async def refresh(self, token: str) -> Tokens:
        body = WebApplicationClient(self.id).prepare_refresh_body(
            refresh_token=token, client_id=self.id, client_secret=self.secret
        )
        return await self._ask(body)

    async def _ask(self, body: str) -> Tokens:
        answer = await fetch("POST", self.token_url, self.tls, _HEADERS, body.encode())
        unusable = Unreachable(
            f"{self._host} gave no OAuth token (HTTP {answer.status}). Try again later."
        )
        if answer.status not in (200, 400, 401):
            raise unusable
        try:
            given = WebApplicationClient(self.id).parse_request_body_response(
                answer.content.decode()
            )
        except OAuth2Error as error:
            raise unusable if error.error == "missing_token" else self._refusal(error) from None
        except ValueError, TypeError:
            raise unusable from None
        seconds = float(given.get("expires_in", _USUAL_LIFETIME_SECONDS))
        return Tokens(str(given["access_token"]), str(given.get("refresh_token") or ""), seconds)

    @property
    def _host(self) -> str:
        return urlsplit(self.token_url).netloc

    def _refusal(self, error: OAuth2Error) -> AuthFailed:
        return AuthFailed(
            f"{self._host} {_REFUSALS.get(error.error or '', _ENDED)}. "
            "Ask the person to run `davenport setup` again."
        )
