"""What the demo's server inherits. It is an allow-list, so no real account can get through."""

import os
from collections.abc import Mapping

from mcp.client.stdio import get_default_environment

# The approval page needs the desktop, and recall may have to download its model.
_SYSTEM = (
    *("BROWSER", "DBUS_", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_"),
    *("HF_", "SSL_CERT_", "LANG", "LC_", "TMPDIR"),
)
_PREFERENCES = (
    *("DAVENPORT_ALLOW_TOOLS", "DAVENPORT_DENY_TOOLS", "DAVENPORT_READ_ONLY"),
    *("DAVENPORT_CONFIRM", "ELICITATION", "DEBUG"),
)


def environment(settings: Mapping[str, str], *, preferences: bool) -> dict[str, str]:
    """With `preferences`, the user's filter and way of confirming apply too."""
    kept = _SYSTEM + _PREFERENCES if preferences else _SYSTEM
    return {
        **get_default_environment(),
        **{name: value for name, value in os.environ.items() if name.startswith(kept)},
        "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
        **settings,
    }
