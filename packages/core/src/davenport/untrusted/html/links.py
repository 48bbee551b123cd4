"""Which link targets are worth their tokens, and which must be shown because the label lies."""

import re
from urllib.parse import quote

_SHORT_TARGET = 100
_MAX_TARGETS = 12  # More than a person writes: the rest are a newsletter's furniture.

# As a browser reads it: backslashes are slashes, and the host follows the last @.
_WEB = re.compile(r"https?:[/\\]*+(?P<user>[^/\\?#]*@)?(?P<host>[^/\\?#:]++)", re.IGNORECASE)
_HOST_IN_LABEL = re.compile(r"(?<![\w.-])(?:[\w-]++\.)++[^\W\d_]{2,}+(?![\w@-])")
_TRACKING_PARAMETER = re.compile(
    r"(?<=[?&])(?:utm_\w++|mc_[ce]id|fbclid|gclid|mkt_tok|_hs(?:enc|mi))=[^&#]*+&?"
)
_TRACKER = re.compile(
    r"//(?:clicks?|links?|track(?:ing)?|trk|url\d+)\.|list-manage\.com|sendgrid\.net"
    r"|/(?:click|track|trk)[/?.]",
    re.IGNORECASE,
)


def target_of(href: str | None) -> str | None:
    """A target that a person could follow, spelled so that it cannot end its surroundings."""
    href = re.sub(r"[\t\r\n]", "", href or "").strip()
    if href.startswith("//"):
        href = f"https:{href}"
    if not (_WEB.match(href) or href.lower().startswith(("mailto:", "tel:"))):
        return None
    return re.sub(r"""[\s"'<>]""", lambda found: quote(found[0]), href)


class Links:
    def __init__(self, *, keep_all: bool) -> None:
        self.dropped = False
        self._keep_all = keep_all
        self._shown: set[str] = set()

    def note(self, label: str, href: str | None) -> str:
        """What to write after a link's label, if anything."""
        if (target := target_of(href)) is None or _bare(target) == _bare(label):
            return ""
        shown = self._worth_showing(label, target)
        if (web := _WEB.match(target)) and (web["user"] or _names_other_host(label, web["host"])):
            if not shown or web["user"]:
                return f"(goes to {web['host']}{f': {shown}' if shown else ''})"
            return f"(goes to {shown})"
        return shown and f"({shown})"

    def _worth_showing(self, label: str, target: str) -> str:
        if self._keep_all:
            return target
        target = _TRACKING_PARAMETER.sub("", target).rstrip("?&")
        if _bare(target) == _bare(label) or (target in self._shown and "." not in label):
            return ""
        furniture = not label or len(self._shown) >= _MAX_TARGETS
        if furniture or len(target) > _SHORT_TARGET or _TRACKER.search(target):
            self.dropped = True
            return ""
        self._shown.add(target)
        return target


def _bare(address: str) -> str:
    address = address.lower()
    if re.fullmatch(r"(?:tel:)?[\d\s()+./-]++", address):
        return re.sub(r"\D", "", address)
    return re.sub(r"^(?:https?://|mailto:)?(?:www\.)?", "", address).rstrip("/")


def _names_other_host(label: str, host: str) -> bool:
    host = f".{host.lower()}"
    named = _HOST_IN_LABEL.findall(re.sub(r"(?<=[^\s:/])/\S*", "", label.lower()))
    return any(not host.endswith("." + name.removeprefix("www.")) for name in named)
