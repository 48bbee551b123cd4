"""Takes out of a report what would tell a reader who the person is."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from davenport.config.home import Home
from davenport.config.loading import AccountConfig
from davenport.config.values import is_loopback
from davenport.setup.presets import PRESETS

_ADDRESS = re.compile(r"[\w.+%'-]+@[\w-]+(\.[\w-]+)*")


def _host(server: str) -> str:
    return urlsplit(server).hostname or "" if "://" in server else server


def _public_hosts() -> set[str]:
    servers = [
        server
        for preset in PRESETS.values()
        for server in (preset.mail, preset.calendar, preset.contacts)
    ]
    authorities = [preset.authority.token_url for preset in PRESETS.values() if preset.authority]
    return set(map(_host, (*servers, *authorities)))


def redact(text: str, home: Home, accounts: Sequence[AccountConfig]) -> str:
    """Addresses, folders, and the hosts of any but a known provider. No message has a login."""
    hidden = {str(home.config): "<config>", str(home.state): "<state>", str(home.cache): "<cache>"}
    if Path.home().parent != Path.home():
        hidden.setdefault(str(Path.home()), "~")
    public = _public_hosts()
    for settings in (account.settings for account in accounts if account.settings):
        for host in map(_host, (settings.server, settings.oauth_token_url or "")):
            if host and host not in public and not is_loopback(host):
                hidden[host] = "<host>"
    names = "|".join(map(re.escape, sorted(hidden, key=len, reverse=True)))
    # A host on a local network may be called `mail`, which is hidden only where a port follows.
    pattern = rf"(?<![\w.-])({names})(?![\w-])"

    def hide(found: re.Match[str]) -> str:
        is_word = found[0].isalpha() and not text.startswith(":", found.end()) and found.start() > 0
        return found[0] if is_word else hidden[found[0]]

    return _ADDRESS.sub("<address>", re.sub(pattern, hide, text))
