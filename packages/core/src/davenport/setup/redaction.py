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
    # A host that is just called `mail` tells nothing, and hiding that word would garble the text.
    public = _public_hosts() | {account.provider for account in accounts}
    for settings in (account.settings for account in accounts if account.settings):
        for host in map(_host, (settings.server, settings.oauth_token_url or "")):
            if host and host not in public and not is_loopback(host):
                hidden[host] = "<host>"
    names = "|".join(map(re.escape, sorted(hidden, key=len, reverse=True)))
    found = re.compile(rf"(?<![\w.-])({names})(?![\w-])")
    return found.sub(lambda name: hidden[name[0]], _ADDRESS.sub("<address>", text))
