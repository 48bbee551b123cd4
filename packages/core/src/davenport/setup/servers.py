"""A service that setup has found or was told of, and addresses as people type them."""

import re
from dataclasses import dataclass
from email.utils import parseaddr
from typing import Self
from urllib.parse import urlsplit

from davenport.config.values import tidy_url
from davenport.errors import InvalidInput
from davenport.setup import presets
from davenport.setup.presets import Preset, Values

DAV = {"calendar": "caldav", "contacts": "carddav"}

_ADDRESS = re.compile(r"([^\s@]+)@([\w-]+(?:\.[\w-]+)*)\.?")
_IMAP_SCHEMES = {"": {}, "imaps": {"tls": "implicit"}, "imap": {"tls": "starttls"}}
_NEXTCLOUD_PAGE = re.compile(r"(/(remote\.php|index\.php|apps|login|settings)(/.*)?|/+)$")


@dataclass(frozen=True)
class Address:
    local: str
    domain: str
    """In ASCII, as DNS has it."""

    @classmethod
    def parse(cls, text: str) -> Self:
        bare = parseaddr(text.strip().lower().removeprefix("mailto:"))[1]
        try:
            if found := _ADDRESS.fullmatch(bare):
                return cls(found[1], found[2].encode("idna").decode())
        except UnicodeError:
            pass
        raise InvalidInput("That is not a mail address. It looks like sam@example.org.")

    def __str__(self) -> str:
        return f"{self.local}@{self.domain}"

    def logins(self, patterns: tuple[str, ...]) -> list[str]:
        return [pattern.format(address=self, local=self.local) for pattern in patterns]


@dataclass(frozen=True)
class Server:
    provider: str
    values: Values
    """The provider's settings that locate it."""
    source: str
    """How it was found, for the person who decides whether to trust it."""
    logins: tuple[str, ...] = ("{address}", "{local}")
    """RFC 6186 and RFC 6764 both have a client try these two, in this order."""
    preset: Preset | None = None

    @property
    def nextcloud(self) -> str:
        """The address of the Nextcloud that this is part of, if any."""
        url = str(self.values.get("url", ""))
        if self.provider == "passwords":
            return url
        return url.partition("/remote.php/")[0] if "/remote.php/" in url else ""


def of_preset(preset: Preset, address: Address, server: str = "") -> list[Server]:
    if server:
        server = web_address(server, f"The address of {preset.title}").rstrip("/")
    if preset.name == "nextcloud":
        parts = urlsplit(server)
        server = parts._replace(path=_NEXTCLOUD_PAGE.sub("", parts.path)).geturl()
    usual = Server.logins if preset.self_hosted else ("{address}",)
    return [
        Server(name, values, preset.title, preset.mail_logins if name == "mail" else usual, preset)
        for name, values in preset.settings(str(address), server).items()
    ]


def web_address(text: str, name: str) -> str:
    """A browser's address bar may add a query or a fragment, which no server's address has."""
    try:
        return tidy_url(re.split("[?#]", text)[0])
    except ValueError as error:
        raise InvalidInput(f"{name} {error}.") from None


def typed(provider: str, text: str) -> Server:
    if provider != "mail":
        return Server(provider, {"url": web_address(text, f"The {provider} address")}, "as given")
    text = text.strip()
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        values: Values = {"host": parts.hostname or "", **_IMAP_SCHEMES[parts.scheme]}
        values |= {"port": parts.port} if parts.port else {}
    except ValueError, KeyError:
        raise InvalidInput(
            "The mail server must look like imap.example.org or imap.example.org:993."
        ) from None
    if preset := presets.for_mail_host(parts.hostname or ""):
        return Server(provider, values, "as given", preset.mail_logins, preset)
    return Server(provider, values, "as given")
