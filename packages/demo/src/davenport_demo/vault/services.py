"""Settings, the password generator and the breach list."""

import secrets
from typing import Any

from davenport_demo.vault.messages import REQUIRED, Arguments, Refusal, Reply
from davenport_demo.vault.store import DEFAULT_SETTINGS, Store

_HASH = "user.password.security.hash"
_WORDS = ("amber", "birch", "comet", "delta", "ember", "fjord", "grove", "heron", "inlet", "jetty")
_THEMING = "/index.php/apps/theming/img"
_WIKI = "https://raw.githubusercontent.com/wiki/marius-wieschollek/passwords/Users/"


def settings(store: Store, url: str) -> dict[str, Any]:
    return {
        "server.baseUrl": url,
        "server.baseUrl.webdav": f"{url}/remote.php/webdav/",
        "server.version": "32",
        "server.app.version": "2026.7",
        "server.handbook.url": _WIKI,
        "server.handbook.url.web": "https://git.mdns.eu/nextcloud/passwords/-/wikis/Users/",
        "server.performance": 5,
        "server.theme.color.primary": "#00679e",
        "server.theme.color.text": "#ffffff",
        "server.theme.color.background": "#ffffff",
        "server.theme.background": f"{url}/apps/theming/img/background/jo-myoung-hee-fluid.webp",
        "server.theme.logo": f"{url}/core/img/logo/logo.svg?v=0",
        "server.theme.label": "Nextcloud",
        "server.theme.app.icon": f"{url}{_THEMING}/passwords/app-themed.svg?v=0_0",
        "server.theme.folder.icon": f"{url}{_THEMING}/core/filetypes/folder.svg?v=0_0",
        "server.sharing.enabled": True,
        "server.sharing.resharing": True,
        "server.sharing.autocomplete": True,
        "server.sharing.types": ["user"],
        **store.settings,
    }


def change_settings(store: Store, values: dict[str, Any]) -> dict[str, Any]:
    for name, value in values.items():
        too_long = name == _HASH and value not in range(41)
        too_short = name == "user.session.lifetime" and value < 30
        if too_long or too_short:
            reset_settings(store, [name])
        else:
            store.settings[name] = value
    return {name: store.settings[name] for name in values}


def reset_settings(store: Store, names: list[str]) -> dict[str, Any]:
    # The default length of hashes comes back as a string.
    defaults = {name: "40" if name == _HASH else DEFAULT_SETTINGS[name] for name in names}
    store.settings |= defaults
    return defaults


def generate(store: Store, arguments: Arguments) -> dict[str, Any]:
    preferred = "user.password.generator."
    strength = arguments.number("strength", store.settings[preferred + "strength"])
    strength = 1 if strength < 0 else min(strength, 4)
    words = [secrets.choice(_WORDS) for _ in range(strength + 2)]
    return {
        "password": "".join(map(str.title, words)),
        "words": words,
        "strength": strength,
        "numbers": arguments.flag("numbers", store.settings[preferred + "numbers"]),
        "special": arguments.flag("special", store.settings[preferred + "special"]),
    }


def breached_hashes(store: Store, arguments: Arguments) -> Reply:
    if len(start := arguments.text("range", REQUIRED)) < 5:
        raise Refusal(400, "Invalid range")
    found = sorted(digest for digest in store.world.breached if digest.startswith(start))
    return Reply(200 if found else 404, found)
