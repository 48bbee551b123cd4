"""The settings that only a hosted deployment has, and its public address."""

from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from annotated_types import Gt
from pydantic import SecretStr

from davenport.config.base import Settings
from davenport.config.loading import from_environment
from davenport.config.values import is_loopback
from davenport.errors import ConfigError

MCP_PATH = "/mcp"

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class HostedSettings(Settings):
    """`DAVENPORT_*`, beside the general ones."""

    preset: str = ""
    allowed_users_file: Path | None = None
    previous_key: SecretStr | None = None
    idle_seconds: Annotated[float, Gt(0)] = 300
    rule_seconds: Annotated[float, Gt(0)] | None = None
    """By default the provider's own interval."""

    @classmethod
    def load(cls) -> Self:
        values = from_environment(cls, "DAVENPORT_", ["previous_key"])
        return cls.build(values, lambda name: f"DAVENPORT_{name.upper()}")


def public_origin(public_url: str | None, host: str, port: int) -> str:
    """Spelt as a browser spells it in `Origin`. No URL is ever built from a request's Host."""
    if not public_url:
        if not is_loopback(host):
            raise ConfigError("Set DAVENPORT_PUBLIC_URL to the https:// address that people use.")
        public_url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    url = urlsplit(public_url)
    if url.scheme != "https" and not is_loopback(url.hostname or ""):
        raise ConfigError("DAVENPORT_PUBLIC_URL must start with https://, except on loopback.")
    if url.path.rstrip("/") not in ("", MCP_PATH):
        raise ConfigError("DAVENPORT_PUBLIC_URL must have no path: give Davenport its own host.")
    if not url.netloc.isascii():
        raise ConfigError("DAVENPORT_PUBLIC_URL must spell its host in ASCII (xn--...).")
    return f"{url.scheme}://{url.netloc.removesuffix(_DEFAULT_PORTS[url.scheme])}"
