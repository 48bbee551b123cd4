"""Gets an OAuth grant through the person's browser, which returns to loopback (RFC 8252)."""

import asyncio
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, SimpleQueue
from threading import Thread
from urllib.parse import parse_qs, urlsplit

from davenport.errors import AuthFailed, Unreachable
from davenport.net.oauth import Consent, OAuthClient
from davenport.setup.presets import Authority

CONSENT_SECONDS = 600


def authorize(
    client: OAuthClient,
    authority: Authority,
    providers: Sequence[str],
    login: str,
    open_page: Callable[[str], None],
) -> str:
    """The refresh token of a new grant for these providers."""
    scope = " ".join(authority.scopes[provider] for provider in providers)
    parameters = {**authority.parameters, "scope": scope, "login_hint": login}
    with _Listener(authority.redirect_host) as listener, listener.serving():
        open_page(client.consent_url(authority.authorize_url, listener.consent, parameters))
        query = listener.wait()
    if not (token := asyncio.run(client.redeem(listener.consent, query)).refresh):
        raise AuthFailed("The sign-in gave no refresh token. Allow the client offline access.")
    return token


class _Listener(ThreadingHTTPServer):
    allow_reuse_address = False  # On Windows it would let another program take over the port.

    def __init__(self, host: str) -> None:
        super().__init__(("127.0.0.1", 0), _Return)
        self.consent = Consent(f"http://{host}:{self.server_port}")
        self.queries: SimpleQueue[str] = SimpleQueue()

    def server_bind(self) -> None:
        """Without HTTPServer's look-up of our own name, which can stall on macOS."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    @contextmanager
    def serving(self) -> Iterator[None]:
        Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield
        finally:
            self.shutdown()

    def wait(self) -> str:
        # In short waits, since Windows delivers Ctrl-C only between them.
        for _ in range(CONSENT_SECONDS):
            with suppress(Empty):
                return self.queries.get(timeout=1)
        raise Unreachable("The browser did not return in ten minutes. Run `davenport setup` again.")


class _Return(BaseHTTPRequestHandler):
    server: _Listener

    def do_GET(self) -> None:
        query = urlsplit(self.path).query
        state = parse_qs(query).get("state", [""])[0]
        if not secrets.compare_digest(state.encode(), self.server.consent.state.encode()):
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(b"Davenport has your answer. Close this page and return to the terminal.")
        self.server.queries.put(query)

    def log_message(self, *_: object) -> None:
        """The request's line holds the code."""
