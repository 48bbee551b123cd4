"""Every route of the deployment."""

import logging

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from davenport.errors import DavenportError
from davenport_hosted.deployment import Deployment
from davenport_hosted.endpoint import Endpoint
from davenport_hosted.oauth.authority import Authority
from davenport_hosted.oauth.routes import gated, oauth_routes
from davenport_hosted.pages import page_routes
from davenport_hosted.settings import MCP_PATH

log = logging.getLogger(__name__)


def build_app(deployment: Deployment, endpoint: Endpoint) -> Starlette:
    authority = Authority(deployment)

    async def health(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def readiness(_: Request) -> Response:
        await deployment.shared.store.check()
        return JSONResponse({"status": "ready"})

    async def metrics(_: Request) -> Response:
        text = generate_latest(deployment.metrics.registry)
        return Response(text, media_type=CONTENT_TYPE_LATEST)

    app = Starlette(
        routes=[
            Route(MCP_PATH, gated(endpoint, deployment, authority)),
            *oauth_routes(deployment, authority),
            *page_routes(deployment, authority),
            Route("/healthz", health),
            Route("/readyz", readiness),
            Route("/metrics", metrics),
        ],
        middleware=[Middleware(deployment.metrics.around_http)],
        exception_handlers={DavenportError: _unavailable},
    )
    app.router.redirect_slashes = False  # It would build a URL from the request's Host.
    return app


async def _unavailable(_: Request, error: Exception) -> Response:
    """The database failed. A 401 here would make clients throw good tokens away."""
    log.warning("A request could not be served", exc_info=error)
    return JSONResponse({"error": "temporarily_unavailable"}, 503, {"Retry-After": "5"})
