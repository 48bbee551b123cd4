"""The page on which a person lets a client in, and chooses how far."""

from dataclasses import dataclass
from urllib.parse import urlencode

from starlette.responses import Response

from davenport_hosted.oauth.authority import Application, Authority
from davenport_hosted.pages.site import Visit, see_other
from davenport_hosted.scopes import Scope


@dataclass(frozen=True)
class ConsentPage:
    authority: Authority

    async def show(self, visit: Visit) -> Response:
        application = await self._application(visit)
        return _page(visit, application) if application else _lapsed(visit)

    async def submit(self, visit: Visit) -> Response:
        if not (application := await self._application(visit)):
            return _lapsed(visit)
        if visit.field("verdict") != "yes":
            return see_other(self.authority.deny(application))
        deployment, person = visit.deployment, visit.person
        ticked = visit.form.getlist("scope")
        scopes = [scope.name for scope in _offered(visit, application) if scope.name in ticked]
        if not scopes:
            return _page(visit, application, "Choose at least one thing to allow, or deny.")
        if scopes != deployment.scopes.completed(scopes):
            return _page(visit, application, "What it may change, it must also be allowed to read.")
        if visit.field("unattended"):
            await deployment.people.set_unattended(person.id, True)
        return see_other(await self.authority.allow(application, person.id, scopes))

    async def _application(self, visit: Visit) -> Application | None:
        return await self.authority.application(visit.request.query_params.get("request", ""))


def _offered(visit: Visit, application: Application) -> list[Scope]:
    scopes = visit.deployment.scopes
    asked = scopes.completed(application.params.scopes or ())
    # Clients ask for what the 401 names, which is never the vault: it is the person's to add.
    everything = not asked or set(asked) >= set(scopes.default)
    return [scope for name, scope in scopes.all.items() if everything or name in asked]


def _page(visit: Visit, application: Application, problem: str = "") -> Response:
    offered, person = _offered(visit, application), visit.person
    here = f"/consent?request={visit.request.query_params['request']}"
    return visit.render(
        "consent.html",
        status=400 if problem else 200,
        # Browsers apply this to every redirect after the form, the client's own included.
        form_action=f"'self' https: {application.params.redirect_uri.scheme}:",
        application=application,
        offered=offered,
        ticked=visit.form.getlist("scope") if problem else visit.deployment.scopes.default,
        unconnected=visit.deployment.shared.services.keys() - person.logins.keys(),
        offer_rules=not person.unattended and visit.deployment.scopes.allow_rules(offered),
        unattended=visit.field("unattended") or not problem,
        sign_out=f"/sign-out?{urlencode({'next': here})}",
        problem=problem,
    )


def _lapsed(visit: Visit) -> Response:
    text = "Go back to your assistant and connect again."
    return visit.site.pages.notice("This request has expired", text, status=400)
