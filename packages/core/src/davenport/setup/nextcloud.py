"""Nextcloud's Login Flow v2: the person signs in with a browser, and we get an app password."""

import asyncio
import json
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlencode, urlsplit

from davenport.errors import Forbidden, NotConfigured, Unreachable
from davenport.net.failures import NoConnection
from davenport.net.http import MOVED, fetch
from davenport.net.origins import may_receive_credentials

FLOW_SECONDS = 20 * 60
POLL_SECONDS = 1.0

_FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@dataclass(frozen=True)
class Login:
    user: str
    app_password: str = field(repr=False)


async def sign_in(server: str, tls: ssl.SSLContext, open_page: Callable[[str], None]) -> Login:
    page, endpoint, token = await _start(server, tls)
    open_page(page)
    form, deadline = urlencode({"token": token}).encode(), time.monotonic() + FLOW_SECONDS
    while time.monotonic() < deadline:
        try:
            answer = await fetch("POST", endpoint, tls, _FORM, form)
            if answer.status == 200:
                granted = json.loads(answer.content)
                return Login(str(granted["loginName"]), str(granted["appPassword"]))
        except NoConnection:
            pass  # The person may be halfway through a second factor; the flow outlives a hiccup.
        except ValueError, KeyError, TypeError:
            raise _no_nextcloud(server) from None
        await asyncio.sleep(POLL_SECONDS)
    raise Unreachable("Nobody granted access within 20 minutes. Run `davenport setup` again.")


async def _start(server: str, tls: ssl.SSLContext) -> tuple[str, str, str]:
    answer = await fetch("POST", f"{server}/index.php/login/v2", tls)
    host = urlsplit(server).netloc
    if answer.status in MOVED:
        raise Forbidden(f"{host} redirects elsewhere. Give the address that your browser ends at.")
    if answer.status >= 500 or answer.status == 429:
        raise Unreachable(f"{host} is busy or in maintenance (HTTP {answer.status}). Try later.")
    try:
        flow = json.loads(answer.content)
        page, endpoint, token = map(
            str, (flow["login"], *map(flow["poll"].get, ("endpoint", "token")))
        )
    except ValueError, KeyError, TypeError, AttributeError:
        raise _no_nextcloud(server) from None
    if not all(may_receive_credentials(url, server) for url in (page, endpoint)):
        raise Forbidden(
            f"{host} sends the sign-in to another address than its own. Its administrator must "
            "set `overwritehost` and `overwriteprotocol`; until then, use --sign-in password."
        )
    return page, endpoint, token


def _no_nextcloud(server: str) -> NotConfigured:
    return NotConfigured(f"No Nextcloud answers at {server}. Check the address and its path.")
