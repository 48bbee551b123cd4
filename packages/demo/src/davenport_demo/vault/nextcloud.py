"""Nextcloud around the app: users, app passwords, brute-force protection and Login Flow v2."""

import base64
import secrets
from dataclasses import dataclass
from functools import partial
from typing import Any

from davenport_demo.vault import sharing
from davenport_demo.vault.app import Login, PasswordsApp
from davenport_demo.vault.messages import Refusal, Reply, Request
from davenport_demo.vault.store import Store, World

FAILED_LOGINS = 11
FLOW_SECONDS = 20 * 60

_PAGE = "<!DOCTYPE html><title>Nextcloud</title>"
_SHARE_JOB = ("GET", "/index.php/apps/passwords/cron/sharing")
_WHO = ("GET", "/ocs/v2.php/cloud/user")
_REVOKE = ("DELETE", "/ocs/v2.php/core/apppassword")
_PROFILE_SCOPES = {
    "v2-federated": ("pronouns",),
    "v2-local": (
        *("phone", "address", "website", "twitter", "bluesky", "fediverse"),
        *("organisation", "role", "headline", "biography"),
    ),
}


@dataclass
class _Flow:
    client: str
    token: str
    started: int
    user: str = ""


class Nextcloud:
    def __init__(self, url: str) -> None:
        self.url = url
        self.world = World()
        self.stores: dict[str, Store] = {}
        self.login_passwords: dict[str, str] = {}
        self.sees_https = True
        """As behind a proxy that ends TLS, so that it can also be served in plain on loopback."""
        self.app_enabled = True
        self.in_maintenance = False
        self._app = PasswordsApp(url, self.stores)
        self._clients: dict[tuple[str, str], str] = {}
        self._flows: dict[str, _Flow] = {}
        self._failed_logins = 0

    def add_user(self, name: str) -> Store:
        self.login_passwords[name] = secrets.token_urlsafe()
        self.stores[name] = Store(name, self.world)
        return self.stores[name]

    def new_app_password(self, user: str, client: str = "cli") -> str:
        password = secrets.token_hex(36)
        self._clients[user, password] = client
        return password

    def grant(self, login_url: str, user: str) -> None:
        self._flows[login_url].user = user

    def handle(self, request: Request) -> Reply:
        target = (request.method, request.path)
        if self.in_maintenance:
            return Reply(503, _PAGE, {"Retry-After": "120"})
        if target == ("POST", "/index.php/login/v2"):
            return self._start_flow(request)
        if target == ("POST", "/index.php/login/v2/poll"):
            return self._poll(request)
        if target not in (_SHARE_JOB, _WHO, _REVOKE):
            if request.route == request.path or not self.app_enabled:
                return Reply(404, _PAGE)
            if not self._app.serves(request):
                return Reply(405, "")
        login = self._authenticate(request)
        return login if isinstance(login, Reply) else self._serve(request, login)

    def _serve(self, request: Request, login: Login) -> Reply:
        target = (request.method, request.path)
        if target == _SHARE_JOB:
            sharing.run_job(self.world)
            return Reply(200, {"success": True})
        if target == _WHO:
            return _ocs(_profile(login.store.user, self.world.now()))
        if target == _REVOKE:
            if login.revoke:
                login.revoke()
            return _ocs([])
        if not self.sees_https:
            return Refusal(400, "HTTPS required").reply
        return self._app.handle(request, login)

    def _authenticate(self, request: Request) -> Login | Reply:
        scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
        if scheme != "Basic":
            return Reply(401, {"message": "CORS requires basic auth"})
        if self._failed_logins >= FAILED_LOGINS:
            return Reply(429, {"message": "Reached maximum delay"})
        user, _, password = base64.b64decode(encoded).decode().partition(":")
        if client := self._clients.get((user, password)):
            return Login(self.stores[user], client, partial(self._clients.pop, (user, password)))
        if self.login_passwords.get(user) == password:
            return Login(self.stores[user], "CLIENT::UNKNOWN", None)
        self._failed_logins += 1
        return Reply(401, {"message": ""})

    def _start_flow(self, request: Request) -> Reply:
        base = f"{self.url}/index.php/login/v2"
        login, token = f"{base}/flow/{secrets.token_hex(64)}", secrets.token_hex(64)
        self._flows[login] = _Flow(request.headers.get("user-agent", ""), token, self.world.now())
        return Reply(200, {"poll": {"token": token, "endpoint": f"{base}/poll"}, "login": login})

    def _poll(self, request: Request) -> Reply:
        for login, flow in self._flows.items():
            current = self.world.now() - flow.started < FLOW_SECONDS
            if flow.token == request.arguments.given.get("token") and flow.user and current:
                del self._flows[login]
                password = self.new_app_password(flow.user, flow.client)
                granted = {"server": self.url, "loginName": flow.user, "appPassword": password}
                return Reply(200, granted)
        return Reply(404, [])


def _ocs(data: object) -> Reply:
    meta = {"status": "ok", "statuscode": 200, "message": "OK"}
    return Reply(200, {"ocs": {"meta": meta, "data": data}})


def _profile(user: str, now: int) -> dict[str, Any]:
    profile: dict[str, Any] = {
        **dict.fromkeys(("id", "displayname", "display-name"), user),
        **dict.fromkeys(("firstLoginTimestamp", "lastLoginTimestamp"), now),
        **dict.fromkeys(("avatarScope", "emailScope", "displaynameScope"), "v2-federated"),
        **dict.fromkeys(("subadmin", "groups", "additional_mail", "additional_mailScope"), ()),
        **dict.fromkeys(("manager", "locale", "timezone"), ""),
        **dict.fromkeys(("email", "notify_email")),
        "enabled": True,
        "lastLogin": now * 1000,
        "language": "en",
        "backend": "Database",
        "backendCapabilities": {"setDisplayName": True, "setPassword": True},
        "quota": {"free": -3, "used": 0, "total": -3, "relative": 0, "quota": -3},
        "profile_enabled": "1",
        "profile_enabledScope": "v2-local",
    }
    for scope, names in _PROFILE_SCOPES.items():
        for name in names:
            profile |= {name: "", f"{name}Scope": scope}
    return profile
