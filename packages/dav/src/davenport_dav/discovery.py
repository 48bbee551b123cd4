"""From the configured URL to the account's principal and homes (RFC 6764, RFC 5397)."""

import time
from dataclasses import dataclass
from urllib.parse import unquote, urljoin

from davenport import Forbidden, NotConfigured
from davenport_dav import names
from davenport_dav.client import Answer, Client, Refused
from davenport_dav.hrefs import as_collection
from davenport_dav.service import CALDAV, CARDDAV, Service


@dataclass(frozen=True, slots=True)
class Principal:
    """Who is signed in, and where their collections are.

    With `direct`, the configured URL named one collection: it is the only "home", and no other
    collection is ever listed.
    """

    homes: tuple[str, ...]
    direct: bool = False
    url: str = ""
    name: str = ""
    addresses: tuple[str, ...] = ()
    outbox: str = ""
    default_calendar: str = ""
    radicale: bool = False
    discovered: float = 0

    @property
    def scheduling(self) -> bool:
        """Whether the server offers RFC 6638: it answers free-busy, and may send mail."""
        return bool(self.outbox)


async def discover(client: Client, service: Service, url: str) -> Principal:
    wanted = (
        *(names.RESOURCE_TYPE, names.PRINCIPAL, service.home_set, names.DISPLAY_NAME),
        *(names.ADDRESSES, names.OUTBOX, names.DEFAULT_CALENDAR, names.RADICALE_VERSION),
    )
    refusals = []

    async def ask(where: str) -> Answer | None:
        try:
            answer = await client.propfind(where, wanted)
        except Refused as refusal:
            refusals.append(refusal)
            return None
        return answer if answer.resources else None

    # Some servers answer only with the trailing slash, and a server under a path may keep its
    # well-known address there.
    well_known = f".well-known/{service.name}"
    folder = as_collection(url)
    for start in dict.fromkeys([folder, url, folder + well_known, urljoin(url, "/" + well_known)]):
        if not (first := await ask(start)):
            continue
        who = first
        principal_url = next(iter(first.urls(names.PRINCIPAL)), "")
        if principal_url and not first.is_about(principal_url):
            who = await ask(principal_url) or first
        types = first.resources[0].tags(names.RESOURCE_TYPE)
        if service.resource_type in types:
            return _principal(who, [first.url_of(first.resources[0])], direct=True)
        if types & {CALDAV.resource_type, CARDDAV.resource_type}:
            break  # Whoever names one collection does not mean to open all of the other kind.
        if homes := who.urls(service.home_set) or first.urls(service.home_set):
            return _principal(who, homes)
        if await _holds_collections(client, service, first.url):
            return _principal(who, [first.url])

    if refusals and refusals[0].status >= 500:
        raise refusals[0]
    if refusals and refusals[0].status == 403:
        raise Forbidden("The server refuses this account access to the configured URL.")
    raise NotConfigured(
        f"No {service.collection_noun}s were found at {service.name.upper()}_URL. "
        f"Set it to the server's DAV address, or to the URL of one {service.collection_noun}."
    )


async def _holds_collections(client: Client, service: Service, url: str) -> bool:
    """Whether the URL is itself a home, on a server that will not say where homes are."""
    try:
        answer = await client.propfind(url, [names.RESOURCE_TYPE], depth=1)
    except Refused:
        return False
    return any(service.resource_type in each.tags(names.RESOURCE_TYPE) for each in answer.resources)


def _principal(who: Answer, homes: list[str], *, direct: bool = False) -> Principal:
    about = who.resources[0]
    mailtos = (href for href in about.hrefs(names.ADDRESSES) if href.lower().startswith("mailto:"))
    is_principal = any(map(who.is_about, who.urls(names.PRINCIPAL))) or bool(
        names.DAV + "principal" in about.tags(names.RESOURCE_TYPE)
    )
    return Principal(
        homes=tuple(dict.fromkeys(map(as_collection, homes))),
        direct=direct,
        url=who.url if is_principal else "",
        name=about.text(names.DISPLAY_NAME) if is_principal else "",
        addresses=tuple(dict.fromkeys(unquote(href[7:]).lower() for href in mailtos)),
        outbox=next(iter(who.urls(names.OUTBOX)), ""),
        default_calendar=next(iter(who.urls(names.DEFAULT_CALENDAR)), ""),
        radicale=bool(about.text(names.RADICALE_VERSION)),
        discovered=time.time(),
    )
