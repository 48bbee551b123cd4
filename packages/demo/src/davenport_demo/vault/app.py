"""The Passwords app: its routes, and the sessions that an encrypted account must unlock."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from http.cookies import SimpleCookie
from typing import Any

from davenport_demo.vault import reading, services, sharing
from davenport_demo.vault.messages import REQUIRED, Arguments, Refusal, Reply, Request
from davenport_demo.vault.store import KINDS, Store
from davenport_demo.vault.writing import Writes

WRONG_SOLUTIONS = 5

_EITHER = ("GET", "POST")
_OPEN_WHILE_LOCKED = ("session/request", "session/open", "session/keepalive", "settings/")
_CALLS_IN_SECONDS = {"session/open": (10, 30), "service/password": (60, 60)}
_SUCCESS = {"success": True}


@dataclass(frozen=True)
class Login:
    store: Store
    client: str
    revoke: Callable[[], object] | None
    """None when the login password was used in place of an app password."""


@dataclass
class Session:
    user: str
    used: int
    token: str
    unlocked: bool = False


@dataclass
class Call:
    request: Request
    login: Login
    session: Session

    @property
    def store(self) -> Store:
        return self.login.store

    @property
    def arguments(self) -> Arguments:
        return self.request.arguments


Route = tuple[tuple[str, ...], Callable[[Call], Any]]


class PasswordsApp:
    def __init__(self, url: str, stores: Mapping[str, Store]) -> None:
        self._url = url
        self._stores = stores
        self._sessions: dict[str, Session] = {}
        self._calls: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        self._routes = self._account_routes() | self._share_routes()
        for kind in KINDS:
            self._routes |= _item_routes(kind)

    def serves(self, request: Request) -> bool:
        return request.route in self._routes and request.method in self._routes[request.route][0]

    def handle(self, request: Request, login: Login) -> Reply:
        if self._is_too_frequent(request.route, login.store):
            return Reply(429, "")
        call = Call(request, login, self._resume(request, login.store))
        try:
            self._admit(call)
            body = self._routes[request.route][1](call)
            status = 201 if request.route.endswith("/create") else 200
            reply = body if isinstance(body, Reply) else Reply(status, body)
        except Refusal as refusal:
            reply = refusal.reply
        token = call.session.token
        headers = {"X-API-SESSION": token, "Set-Cookie": f"nc_passwords={token}; path=/"}
        return replace(reply, headers=headers)

    def _account_routes(self) -> dict[str, Route]:
        def settings(call: Call) -> dict[str, Any]:
            return services.settings(call.store, self._url)

        return {
            "session/request": (("GET",), _challenge),
            "session/open": (("POST",), _unlock),
            "session/keepalive": (("GET",), lambda c: _SUCCESS),
            "session/close": (("GET",), self._close),
            "account/challenge/set": (("POST",), _set_challenge),
            "keychain/get": (("GET",), lambda c: c.store.keychains or []),
            "keychain/set": (("POST",), _set_keychain),
            "settings/list": (_EITHER, settings),
            "settings/get": (("POST",), lambda c: {n: settings(c).get(n) for n in c.request.body}),
            "settings/set": (
                ("POST",),
                lambda c: services.change_settings(c.store, c.request.body),
            ),
            "settings/reset": (
                ("POST",),
                lambda c: services.reset_settings(c.store, c.request.body),
            ),
            "service/password": (_EITHER, lambda c: services.generate(c.store, c.arguments)),
            "service/hashes": (("POST",), lambda c: services.breached_hashes(c.store, c.arguments)),
        }

    def _share_routes(self) -> dict[str, Route]:
        def create(call: Call) -> dict[str, str]:
            share = sharing.create(call.store, call.login.client, self._stores, call.arguments)
            return {"id": share.id}

        def partners(call: Call) -> dict[str, str]:
            return {name: name for name in self._stores if call.arguments.text("search") in name}

        def listing(call: Call) -> list[reading.View]:
            return [
                reading.share_view(call.store, s) for s in sharing.involving(call.store).values()
            ]

        return {
            "share/create": (("POST",), create),
            "share/partners": (_EITHER, partners),
            "share/list": (_EITHER, listing),
            "share/show": (("POST",), lambda c: sharing.show(c.store, c.arguments)),
            "share/delete": (
                ("DELETE",),
                lambda c: {"id": sharing.revoke(c.store, c.arguments).id},
            ),
        }

    def _is_too_frequent(self, route: str, store: Store) -> bool:
        if route not in _CALLS_IN_SECONDS:
            return False
        (allowed, seconds), now = _CALLS_IN_SECONDS[route], store.world.now()
        recent = self._calls[route, store.user]
        recent[:] = [moment for moment in recent if moment > now - seconds]
        if len(recent) >= allowed:
            return True
        recent.append(now)
        return False

    def _resume(self, request: Request, store: Store) -> Session:
        """An unknown or expired session is silently replaced. The cookie beats the header."""
        cookie = SimpleCookie(request.headers.get("cookie", "")).get("nc_passwords")
        token = cookie.value if cookie else request.headers.get("x-api-session", "")
        session, now = self._sessions.get(token), store.world.now()
        lifetime = store.settings["user.session.lifetime"]
        if not session or session.user != store.user or now - session.used > lifetime:
            return self._begin(store)
        session.used = now
        return session

    def _begin(self, store: Store) -> Session:
        session = Session(store.user, store.world.now(), secrets.token_hex(160))
        self._sessions[session.token] = session
        return session

    def _close(self, call: Call) -> object:
        del self._sessions[call.session.token]
        call.session = self._begin(call.store)
        return _SUCCESS

    def _admit(self, call: Call) -> None:
        if call.store.wrong_solutions >= WRONG_SOLUTIONS and not call.login.revoke:
            raise Refusal(403, "Login not allowed")
        locked = call.store.salts and not call.session.unlocked
        if locked and not call.request.route.startswith(_OPEN_WHILE_LOCKED):
            raise Refusal(412, "Authorized session required")


def _item_routes(kind: str) -> dict[str, Route]:
    def show(call: Call) -> object:
        return reading.show(call.store, kind, call.arguments, call.arguments.text("id", REQUIRED))

    def find(call: Call) -> object:
        criteria = call.arguments.given.get("criteria") or {}
        return reading.find(call.store, kind, call.arguments, criteria)

    def write(action: Callable[[Writes, Arguments], object], call: Call) -> object:
        return action(Writes(call.store, call.login.client, kind), call.arguments)

    return {
        f"{kind}/list": (_EITHER, lambda c: reading.find(c.store, kind, c.arguments, {})),
        f"{kind}/show": (("POST",), show),
        f"{kind}/find": (("POST",), find),
        f"{kind}/create": (("POST",), partial(write, Writes.create)),
        f"{kind}/update": (("PATCH",), partial(write, Writes.update)),
        f"{kind}/restore": (("PATCH",), partial(write, Writes.restore)),
        f"{kind}/delete": (("DELETE",), partial(write, Writes.delete)),
    }


def _challenge(call: Call) -> object:
    if call.session.unlocked or not call.store.salts:
        return {}
    return {"challenge": {"salts": call.store.salts, "type": "PWDv1r1"}}


def _unlock(call: Call) -> object:
    store = call.store
    if store.salts and not call.session.unlocked:
        solution = call.arguments.text("challenge")
        if solution and len(solution) != len(store.solution):
            raise Refusal(400, "Secret invalid")
        if solution != store.solution:
            store.wrong_solutions += 1
            if store.wrong_solutions < WRONG_SOLUTIONS:
                raise Refusal(401, "Passphrase invalid")
            if call.login.revoke:
                call.login.revoke()
            raise Refusal(403, "Too many failed login attempts")
    store.wrong_solutions = 0
    call.session.unlocked = True
    return _SUCCESS | {"keys": store.keychains or []}


def _set_challenge(call: Call) -> object:
    call.store.salts = call.arguments.items("data")
    call.store.solution = call.arguments.text("secret", REQUIRED)
    call.store.settings["user.encryption.cse"] = 1
    return _SUCCESS


def _set_keychain(call: Call) -> object:
    name = call.arguments.text("id", REQUIRED)
    call.store.keychains[name] = call.arguments.text("data", REQUIRED)
    return {"id": name}
