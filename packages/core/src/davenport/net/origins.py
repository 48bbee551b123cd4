"""Where an account's credentials may go."""

from urllib.parse import urlsplit

# Providers that move accounts between their own hosts, such as p41-caldav.icloud.com.
FAMILIES = ("icloud.com", "icloud.com.cn", "fastmail.com")

_PORTS = {"http": 80, "https": 443}


def _origin(url: str) -> tuple[str, str, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname or "", parts.port or _PORTS.get(parts.scheme)


def may_receive_credentials(url: str, configured: str) -> bool:
    """Only the configured origin may, or another HTTPS host of the same known provider."""
    try:
        target, home = _origin(url), _origin(configured)
    except ValueError:
        return False
    if "@" in urlsplit(url).netloc or "\\" in urlsplit(url).netloc:
        return False
    return target == home or any(
        all(
            (scheme, port) == ("https", 443) and host.endswith(f".{family}")
            for scheme, host, port in (target, home)
        )
        for family in FAMILIES
    )
