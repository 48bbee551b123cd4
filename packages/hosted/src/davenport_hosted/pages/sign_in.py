"""Signing in and out."""

import re
import secrets

from starlette.responses import Response

from davenport.errors import AuthFailed, ConfigError, DavenportError, NotConfigured, Unreachable
from davenport_hosted.limits import network_of
from davenport_hosted.pages.site import Guest, Visit, see_other
from davenport_hosted.signing_in import Throttled
from davenport_hosted.tickets import hashed

_OWN_PAGE = re.compile(r"/(account|approvals|consent\?request=[\w-]+|(down|up)loads/\w+)", re.ASCII)


async def welcome(_: Guest) -> Response:
    return see_other("/account")


async def show(guest: Guest) -> Response:
    return _page(guest)


async def submit(guest: Guest) -> Response:
    site, network = guest.site, network_of(guest.request)
    extras = guest.filled(guest.deployment.shared.first_service.extra_secrets)
    try:
        person = await guest.deployment.signing_in.sign_in(
            guest.field("address"), guest.field("password"), extras, network
        )
    except DavenportError as error:
        return _page(guest, *failure(error))
    return site.with_cookie(see_other(_next(guest)), await site.sessions.issue(person))


async def leave(visit: Visit) -> Response:
    sessions = visit.site.sessions.of(visit.person.id)
    for name in await sessions.all() if visit.field("everywhere") else [hashed(visit.cookie)]:
        await sessions.take(name)
    return visit.site.with_cookie(see_other(_next(visit)), secrets.token_urlsafe())


def failure(error: DavenportError) -> tuple[str, int]:
    """Why a login was not taken, for a person, and the status for it."""
    if isinstance(error, AuthFailed):
        return "That login was not accepted. Check it, and that you have access here.", 401
    if isinstance(error, NotConfigured) and not isinstance(error, ConfigError):
        return "This account needs its master password too.", 400
    if isinstance(error, Throttled):
        return str(error), 429
    return str(error), 502 if isinstance(error, Unreachable) else 400


def _next(guest: Guest) -> str:
    wanted = guest.request.query_params.get("next", "")
    return wanted if _OWN_PAGE.fullmatch(wanted) else "/account"


def _page(guest: Guest, problem: str = "", status: int = 200) -> Response:
    shared = guest.deployment.shared
    return guest.render(
        "sign_in.html",
        status=status,
        problem=problem,
        typed=guest.field("address"),
        hosts=list(dict.fromkeys(service.host for service in shared.services.values())),
        first=shared.first_service,
    )
