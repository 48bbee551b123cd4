"""The account page: clients, services, rules, history, and the end of it all."""

import secrets
from collections.abc import Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any

from starlette.responses import Response

from davenport.calls import call
from davenport.config.general import GeneralSettings
from davenport.context import Context
from davenport.errors import DavenportError
from davenport.registry.paging import MAX_LIMIT
from davenport.untrusted import unfence
from davenport_hosted.limits import network_of
from davenport_hosted.pages.sign_in import failure
from davenport_hosted.pages.site import Visit, see_other

HISTORY_ROWS = 50

_LIST_RULES, _REMOVE_RULE = "mail_list_rules", "mail_remove_rule"


async def show(visit: Visit, problem: str = "", status: int = 200) -> Response:
    deployment, person = visit.deployment, visit.person
    with _context(visit) as context:
        rules = await _call(context, _LIST_RULES, {"limit": MAX_LIMIT})
        history = await _call(context, "history", {"limit": HISTORY_ROWS})
    zone = context.timezone
    return visit.render(
        "account.html",
        status=status,
        problem=problem,
        endpoint=deployment.grants.resource,
        grants=await deployment.grants.of(person.id),
        services=list(deployment.shared.services.values()),
        logins={
            name: person.logins[name][service.settings.login_field]
            for name, service in deployment.shared.services.items()
            if name in person.logins
        },
        unattended=person.unattended,
        rules=rules.get("rules", []) if context.catalog.permits(_LIST_RULES) else None,
        history=history.get("changes", []),
        timezone=zone.key,
        day=lambda seconds: f"{datetime.fromtimestamp(seconds, zone):%d %b %Y}",
        moment=lambda text: f"{datetime.fromisoformat(text):%d %b, %H:%M}",
        plain=unfence,
    )


async def revoke_client(visit: Visit) -> Response:
    grants, person = visit.deployment.grants, visit.person.id
    for grant in await grants.of(person):
        if grant.id == visit.field("grant"):
            await grants.revoke(person, grant.id)
    return see_other("/account")


async def change_service(visit: Visit) -> Response:
    deployment, person = visit.deployment, visit.person
    if not (service := deployment.shared.services.get(visit.field("service"))):
        return see_other("/account")
    if visit.field("disconnect"):
        await deployment.people.disconnect(person.id, service.name)
        await deployment.residents.evict(person.id)
        return see_other("/account")
    name, password = visit.field("login").strip(), visit.field("password")
    if not (name and password.strip()):
        return await show(visit, "Give both a login and a password.", 400)
    login = service.login(name, password) | visit.filled(service.extra_secrets)
    try:
        await deployment.signing_in.connect(person, service, login, network_of(visit.request))
    except DavenportError as error:
        return await show(visit, *failure(error))
    return see_other("/account")


async def change_rules(visit: Visit) -> Response:
    if rule := visit.field("remove"):
        with _context(visit) as context:
            if not await _call(context, _REMOVE_RULE, {"id": rule}):
                return await show(visit, "That rule could not be removed.", 400)
    else:
        granted = visit.field("unattended") == "yes"
        await visit.deployment.people.set_unattended(visit.person.id, granted)
    return see_other("/account")


async def set_timezone(visit: Visit) -> Response:
    try:
        given = {"timezone": visit.field("timezone").strip() or None}
        zone = GeneralSettings.build(given, lambda _: "The time zone").timezone
    except DavenportError as error:
        return await show(visit, str(error), 400)
    await visit.deployment.people.set_timezone(visit.person.id, zone or "")
    return see_other("/account")


async def delete_data(visit: Visit) -> Response:
    if not visit.field("sure"):
        return await show(visit, "Nothing was deleted. Tick the box to confirm.", 400)
    deployment, id = visit.deployment, visit.person.id
    # First to shut everyone out, and again for what writes under way went on to journal.
    await deployment.people.erase(id)
    await deployment.residents.evict(id)
    await deployment.people.erase(id)
    text = (
        "Davenport no longer has your logins, clients, rules, history or files. Your mail, "
        "calendar, contacts and passwords are untouched. You can now revoke the app password."
    )
    notice = visit.site.pages.notice("Your data is deleted", text)
    return visit.site.with_cookie(notice, secrets.token_urlsafe())


def _context(visit: Visit) -> AbstractContextManager[Context]:
    return visit.deployment.context(visit.person, visit.deployment.scopes.all, linger=False)


async def _call(context: Context, tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The page goes the way of any client. Empty if the tool is absent or fails."""
    listed = context.catalog.listed_as(tool)
    return (listed and (await call(context, listed, arguments)).structured) or {}
