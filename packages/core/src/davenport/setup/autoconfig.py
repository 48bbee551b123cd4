"""Reads the autoconfig file that a mail domain publishes for Thunderbird and others."""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from davenport.setup.presets import Values
from davenport.setup.servers import DAV, Address, Server

_SOURCE = "autoconfig file"
_TLS = {"ssl": "implicit", "starttls": "starttls"}


def urls(address: Address) -> list[str]:
    """Without the address itself, which a static file does not need to be told."""
    return [
        f"https://autoconfig.{address.domain}/mail/config-v1.1.xml",
        f"https://{address.domain}/.well-known/autoconfig/mail/config-v1.1.xml",
    ]


def servers(content: bytes, address: Address) -> Iterator[Server]:
    """In the file's order of preference. One without TLS is left out."""
    try:
        root = ElementTree.fromstring(content.lstrip())
    except ElementTree.ParseError, ValueError, LookupError:
        return

    def text(element: Element, name: str) -> str:
        found = element.findtext(f"{{*}}{name}", "").strip()
        blanks = {"ADDRESS": str(address), "LOCALPART": address.local, "DOMAIN": address.domain}
        for blank, value in blanks.items():
            found = found.replace(f"%EMAIL{blank}%", value)
        return found

    def server(provider: str, values: Values, element: Element) -> Server:
        login = text(element, "username").replace("{", "{{").replace("}", "}}")
        return Server(provider, values, _SOURCE, (login,) if login else Server.logins)

    providers = {service: provider for provider, service in DAV.items()}
    for element in root.iter():
        kind = element.get("type", "").lower()
        if kind == "imap" and (tls := _TLS.get(text(element, "socketType").lower())):
            values: Values = {"host": text(element, "hostname").lower(), "tls": tls}
            port = text(element, "port")
            yield server("mail", values | {"port": port} if port else values, element)
        elif kind in providers:
            url = text(element, "serverURL") or text(element, "url")
            if url.startswith("https://"):
                yield server(providers[kind], {"url": url}, element)
