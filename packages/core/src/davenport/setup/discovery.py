"""From an address to its servers. Nothing here sends a credential, or uses HTTP without TLS."""

import asyncio
import ipaddress
import ssl
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any
from urllib.parse import urljoin, urlsplit

import dns.asyncresolver
import dns.exception
import dns.nameserver

from davenport.errors import DavenportError, InvalidInput
from davenport.net.failures import NoConnection
from davenport.net.http import MOVED, REDIRECTS, Response, fetch
from davenport.setup import autoconfig, presets
from davenport.setup.servers import DAV, Address, Server, of_preset

# Many domains have no web server and drop the packets, so this is how long discovery can take.
PATIENCE_SECONDS = 6.0

_SPEAKS_DAV = (207, 401)
_MAIL_RECORDS = {"imaps": "implicit", "imap": "starttls"}


def nameserver(text: str) -> dns.nameserver.Nameserver:
    try:
        parts = urlsplit(f"//{text.strip()}")
        address = ipaddress.ip_address(parts.hostname or "")
        return dns.nameserver.Do53Nameserver(str(address), parts.port or 53)
    except ValueError:
        raise InvalidInput("--nameserver must look like 192.0.2.1 or 192.0.2.1:53.") from None


@dataclass(frozen=True)
class Discovery:
    address: Address
    tls: ssl.SSLContext
    nameserver: dns.nameserver.Nameserver | None
    usable: Callable[[Server], bool]
    """Whether its provider takes these settings: a stranger wrote them."""
    warn: Callable[[str], None]

    async def servers(self) -> list[Server]:
        """At most one for each provider: by the autoconfig file, SRV, .well-known, then MX."""
        searches = [
            *map(self._by_autoconfig, autoconfig.urls(self.address)),
            *map(self._mail_by_srv, _MAIL_RECORDS),
            *map(self._dav_by_srv, DAV),
            *map(self._dav_by_well_known, DAV),
        ]
        by_exchanger, *results = await asyncio.gather(
            *map(self._patiently, [self._by_exchanger(), *searches])
        )
        found = _first_of_each(filter(self.usable, chain(*results)))
        if "mail" not in found:
            return list(_first_of_each([*found.values(), *by_exchanger]).values())
        if preset := presets.for_mail_host(str(found["mail"].values["host"])):
            # The preset knows how to sign in there, which the domain's records do not say.
            del found["mail"]
            found = _first_of_each([*found.values(), *of_preset(preset, self.address)])
        return list(found.values())

    async def located(self, server: Server) -> Server:
        """A bare host may keep its DAV service elsewhere, and says so at its well-known address."""
        url = str(server.values.get("url", ""))
        if server.provider not in DAV or urlsplit(url).path.strip("/"):
            return server
        with suppress(DavenportError, TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                if target := await self._well_known(url, server.provider):
                    moved = replace(server, values=server.values | {"url": target})
                    return moved if self.usable(moved) else server
        return server

    async def _patiently(self, search: Awaitable[list[Server]]) -> list[Server]:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                return await search
        except (DavenportError, TimeoutError) as error:
            if isinstance(error, NoConnection) and error.stage == "TLS":
                self.warn(str(error))
            return []

    async def _by_autoconfig(self, url: str) -> list[Server]:
        answer = await self._follow("GET", url)
        if answer is None or answer.status != 200:
            return []
        return list(autoconfig.servers(answer.content, self.address))

    async def _mail_by_srv(self, service: str) -> list[Server]:
        tls = _MAIL_RECORDS[service]
        return [
            Server("mail", {"host": host, "port": port, "tls": tls}, self._srv_source(host))
            for host, port in await self._targets(f"_{service}._tcp")
        ]

    async def _dav_by_srv(self, provider: str) -> list[Server]:
        label = f"_{DAV[provider]}s._tcp"
        if not (targets := await self._targets(label)):
            return []
        host, port = targets[0]
        notes = [text for record in await self._ask(label, "TXT") for text in record.strings]
        paths = (note[5:].decode(errors="replace") for note in notes if note[:6] == b"path=/")
        origin = f"https://{host}" if port == 443 else f"https://{host}:{port}"
        server = Server(provider, {"url": origin + next(paths, "/")}, self._srv_source(host))
        return [await self.located(server)] if self.usable(server) else []

    def _srv_source(self, host: str) -> str:
        """DNS can be forged, and only a host inside the domain proves itself by its certificate."""
        inside = f".{host}".endswith(f".{self.address.domain}")
        return "SRV record" if inside else f"SRV record; this host is outside {self.address.domain}"

    async def _dav_by_well_known(self, provider: str) -> list[Server]:
        url = await self._well_known(f"https://{self.address.domain}", provider)
        return [Server(provider, {"url": url}, ".well-known address")] if url else []

    async def _by_exchanger(self) -> list[Server]:
        for record in sorted(await self._ask("", "MX"), key=lambda record: record.preference):
            if preset := presets.for_mail_exchanger(_host(record.exchange)):
                return of_preset(preset, self.address)
        return []

    async def _well_known(self, origin: str, provider: str) -> str:
        answer = await self._follow("PROPFIND", urljoin(origin, f"/.well-known/{DAV[provider]}"))
        if answer is None or answer.status not in _SPEAKS_DAV:
            return ""
        return answer.url.partition("/.well-known/")[0]

    async def _follow(self, method: str, url: str) -> Response | None:
        for _ in range(REDIRECTS):
            if not url.startswith("https://"):
                break
            answer = await fetch(method, url, self.tls, {"Depth": "0"})
            if answer.status not in MOVED:
                return answer
            try:
                url = urljoin(url, answer.headers["location"])
            except KeyError, ValueError:
                break
        return None

    async def _targets(self, label: str) -> list[tuple[str, int]]:
        records = sorted(await self._ask(label, "SRV"), key=lambda r: (r.priority, -r.weight))
        # A target of "." says that there is no such service (RFC 2782).
        return [(_host(record.target), record.port) for record in records if _host(record.target)]

    async def _ask(self, label: str, kind: str) -> list[Any]:
        try:
            resolver = dns.asyncresolver.Resolver(configure=self.nameserver is None)
            if self.nameserver:
                resolver.nameservers = [self.nameserver]
            return list(await resolver.resolve(f"{label}.{self.address.domain}.".lstrip("."), kind))
        except dns.exception.DNSException:
            return []


def _host(name: object) -> str:
    return str(name).rstrip(".").lower()


def _first_of_each(servers: Iterable[Server]) -> dict[str, Server]:
    first: dict[str, Server] = {}
    for server in servers:
        first.setdefault(server.provider, server)
    return first
