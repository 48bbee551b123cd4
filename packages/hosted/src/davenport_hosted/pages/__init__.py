"""The pages: rendered here, without scripts, and all but one behind the sign-in."""

from starlette.routing import Route

from davenport_hosted.deployment import Deployment
from davenport_hosted.oauth.authority import Authority
from davenport_hosted.pages import account, approvals, links, sign_in
from davenport_hosted.pages.consent import ConsentPage
from davenport_hosted.pages.site import Site


def page_routes(deployment: Deployment, authority: Authority) -> list[Route]:
    site, consent = Site(deployment), ConsentPage(authority)
    return [
        site.public("/", get=sign_in.welcome),
        site.public("/sign-in", get=sign_in.show, post=sign_in.submit),
        site.private("/sign-out", post=sign_in.leave),
        site.private("/consent", get=consent.show, post=consent.submit),
        site.private("/approvals", get=approvals.show, post=approvals.submit),
        site.private("/account", get=account.show),
        site.private("/account/clients", post=account.revoke_client),
        site.private("/account/services", post=account.change_service),
        site.private("/account/rules", post=account.change_rules),
        site.private("/account/timezone", post=account.set_timezone),
        site.private("/account/delete", post=account.delete_data),
        *links.routes(site),
    ]
