"""What every page gets without asking: the session, the check against forged forms, a renderer.

One cookie does both jobs. It is random before signing in and a session ticket afterwards, and a
form carries a signature of it.
"""

import hmac
import secrets
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from mcp.server.transport_security import RequestBodyLimitMiddleware
from starlette.datastructures import FormData
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from davenport.confirm.pages import Pages
from davenport_hosted.deployment import Deployment
from davenport_hosted.people import Person
from davenport_hosted.tickets import Tickets

SESSION_SECONDS = 30 * 86_400
"""Long, since nobody has an app password at hand when an approval is waiting."""

_FORM_BYTES = 16 << 10


@dataclass(frozen=True)
class Guest:
    """One request of anybody's."""

    site: Site
    request: Request
    cookie: str
    form: FormData = field(default_factory=FormData, kw_only=True)

    @property
    def deployment(self) -> Deployment:
        return self.site.deployment

    @property
    def signature(self) -> str:
        return self.deployment.shared.store.key.sign("form", self.cookie)

    def field(self, name: str) -> str:
        return str(self.form.get(name, ""))

    def filled(self, names: Iterable[str]) -> dict[str, str]:
        return {name: value for name in names if (value := self.field(name))}

    def render(self, template: str, **values: Any) -> Response:
        return self.site.pages.render(template, signature=self.signature, **values)


@dataclass(frozen=True)
class Visit(Guest):
    """One request of a person who is signed in, and on the list."""

    person: Person

    def render(self, template: str, **values: Any) -> Response:
        return super().render(template, address=self.person.address, **values)


Public = Callable[[Guest], Awaitable[Response]]
Private = Callable[[Visit], Awaitable[Response]]


def see_other(url: str) -> Response:
    return RedirectResponse(url, 303, {"Cache-Control": "no-store"})


class Site:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.pages = Pages("davenport_hosted.pages")
        self.sessions = Tickets(deployment.people, "sessions", SESSION_SECONDS)
        self._secure = deployment.origin.startswith("https:")
        # The prefix keeps a neighbouring subdomain from planting the cookie.
        self._cookie = "__Host-davenport" if self._secure else "davenport"

    def public(self, path: str, **handlers: Public) -> Route:
        """`handlers` are named by method."""

        async def endpoint(request: Request) -> Response:
            known = request.cookies.get(self._cookie)
            guest = Guest(self, request, known or secrets.token_urlsafe())
            if request.method == "POST":
                guest = Guest(self, request, guest.cookie, form=await request.form(max_files=0))
                if not self.is_genuine(guest):
                    return self.forged()
                return await handlers["post"](guest)
            response = await handlers["get"](guest)
            return response if known else self.with_cookie(response, guest.cookie)

        limit = Middleware(RequestBodyLimitMiddleware, _FORM_BYTES)
        return Route(path, endpoint, methods=list(handlers), middleware=[limit])

    def private(self, path: str, **handlers: Private) -> Route:
        def behind_sign_in(handler: Private) -> Public:
            async def checked(guest: Guest) -> Response:
                if visit := await self.visit(guest.request, guest.form):
                    return await handler(visit)
                return self.to_sign_in(guest.request if "get" in handlers else None)

            return checked

        return self.public(path, **{name: behind_sign_in(h) for name, h in handlers.items()})

    async def visit(self, request: Request, form: FormData | None = None) -> Visit | None:
        cookie = request.cookies.get(self._cookie, "")
        if not (session := await self.sessions.find(cookie)):
            return None
        return Visit(self, request, cookie, session.person, form=form or FormData())

    def is_genuine(self, guest: Guest) -> bool:
        """Whether the form came from a page that we gave to this browser."""
        ours = self.deployment.origin
        signed = hmac.compare_digest(guest.field("csrf").encode(), guest.signature.encode())
        return signed and guest.request.headers.get("origin", ours) == ours

    def forged(self) -> Response:
        text = "It is out of date, or came from another site. Go back, reload the page and retry."
        return self.pages.notice("That form was not accepted", text, status=403)

    def to_sign_in(self, returning_to: Request | None) -> Response:
        if returning_to is None:
            return see_other("/sign-in")
        path, query = returning_to.scope["path"], returning_to.url.query
        return see_other(f"/sign-in?{urlencode({'next': f'{path}?{query}' if query else path})}")

    def with_cookie(self, response: Response, value: str) -> Response:
        response.set_cookie(
            self._cookie, value, SESSION_SECONDS, secure=self._secure, httponly=True, samesite="lax"
        )
        return response
