"""The OAuth endpoints and metadata, and the gate before /mcp."""

from functools import partial
from urllib.parse import parse_qsl, urlsplit

from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.metadata import MetadataHandler
from mcp.server.auth.middleware.bearer_auth import BearerAuthBackend, RequireAuthMiddleware
from mcp.server.auth.routes import (
    AUTHORIZATION_PATH,
    REGISTRATION_PATH,
    build_metadata,
    build_resource_metadata_url,
    cors_middleware,
    create_auth_routes,
    create_protected_resource_routes,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.transport_security import RequestBodyLimitMiddleware
from pydantic import AnyHttpUrl
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, request_response
from starlette.types import ASGIApp, Receive, Scope, Send

from davenport_hosted.deployment import Deployment
from davenport_hosted.limits import Allowance, network_of
from davenport_hosted.oauth.authority import Authority

REGISTRATIONS = 300
"""At once from one network, and then one every ten seconds: a whole company may share one."""

_BODY_BYTES = 16 << 10


def gated(app: ASGIApp, deployment: Deployment, authority: Authority) -> ASGIApp:
    """Put together by hand, since the SDK's own assembly can leave an endpoint open."""
    resource = AnyHttpUrl(deployment.grants.resource)
    required = RequireAuthMiddleware(
        app, [], build_resource_metadata_url(resource), scopes_supported=deployment.scopes.default
    )
    backend = BearerAuthBackend(authority, resource_server_url=resource)
    return AuthenticationMiddleware(required, backend)


def oauth_routes(deployment: Deployment, authority: Authority) -> list[Route]:
    # This model keeps a URL without a path free of the slash that would change the issuer.
    issuer = AuthSettings.model_validate(
        {"issuer_url": deployment.origin, "resource_server_url": None}
    ).issuer_url
    registration = ClientRegistrationOptions(enabled=True)
    revocation = RevocationOptions(enabled=True)
    known, *endpoints = create_auth_routes(authority, issuer, None, registration, revocation)
    for route in endpoints:
        if route.path == AUTHORIZATION_PATH:
            route.app = request_response(partial(_authorize, AuthorizationHandler(authority)))
        route.app = RequestBodyLimitMiddleware(route.app, _BODY_BYTES)
        if route.path == REGISTRATION_PATH:
            route.app = _rationed(route.app, Allowance(REGISTRATIONS, seconds_each=10))

    # Named here and not in `registration`, which would turn away a client for an unknown scope.
    metadata = build_metadata(issuer, None, registration, revocation)
    metadata.scopes_supported = list(deployment.scopes.all)
    known.app = cors_middleware(MetadataHandler(metadata).handle, ["GET", "OPTIONS"])
    [resource] = create_protected_resource_routes(
        AnyHttpUrl(deployment.grants.resource), [issuer], list(deployment.scopes.all), "Davenport"
    )
    at_the_root = Route("/.well-known/oauth-protected-resource", resource.app)
    return [known, *endpoints, resource, at_the_root]


async def _authorize(handler: AuthorizationHandler, request: Request) -> Response:
    """Anyone can register an address, so sending errors there would be an open redirect.

    See RFC 9700, 4.11.2.
    """
    response = await handler.handle(request)
    answer = dict(parse_qsl(urlsplit(response.headers.get("location", "")).query))
    if "error" not in answer:
        return response
    return JSONResponse({name: answer.get(name) for name in ("error", "error_description")}, 400)


def _rationed(app: ASGIApp, allowance: Allowance) -> ASGIApp:
    refusal = JSONResponse({"error": "temporarily_unavailable"}, 429, {"Retry-After": "10"})

    async def rationed(scope: Scope, receive: Receive, send: Send) -> None:
        allowed = allowance.take(network_of(Request(scope)))
        await (app if allowed else refusal)(scope, receive, send)

    return rationed
