"""The stand-in on a loopback port, served from threads."""

import json
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha1
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Lock, Thread
from typing import Any, Self
from urllib.parse import urlsplit

from davenport_demo.servers import LOOPBACK
from davenport_demo.vault.messages import Reply, Request
from davenport_demo.vault.nextcloud import Nextcloud
from davenport_demo.vault.person import VaultUser

Serve = Callable[[Request], Reply]


class VaultServer:
    """It serves while it is entered."""

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self._listener = _Listener(self._answer, tls)
        self._thread = Thread(target=self._listener.serve_forever, args=(0.02,), daemon=True)
        self._lock = Lock()
        self.url = f"{'https' if tls else 'http'}://{LOOPBACK}:{self._listener.server_address[1]}"
        self.nextcloud = Nextcloud(self.url)
        self.requests: list[Request] = []
        self.intercept: Callable[[Request, Serve], Reply | None] = lambda asked, serve: serve(asked)
        """Replace it to stage a race or a fault. Returning None drops the connection."""

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown()
        self._listener.server_close()

    def add_user(self, name: str, passphrase: str | None = None) -> VaultUser:
        """With a passphrase, the user's vault is end-to-end encrypted."""
        with self._lock:
            store = self.nextcloud.add_user(name)
            user = VaultUser(store, self.nextcloud.new_app_password(name), self._lock)
        if passphrase:
            user.encrypt(passphrase)
        return user

    def environment(self, user: VaultUser) -> dict[str, str]:
        """The settings with which Davenport signs in as this user."""
        settings = {
            "NEXTCLOUD_URL": self.url,
            "NEXTCLOUD_USER": user.name,
            "NEXTCLOUD_APP_PASSWORD": user.app_password,
            "NEXTCLOUD_MASTER_PASSWORD": user.passphrase,
            "ALLOW_INSECURE_HTTP": "true" if self.url.startswith("http:") else None,
        }
        return {name: value for name, value in settings.items() if value}

    def breach(self, password: str) -> None:
        """Put a password on the breach list, and run the daily check."""
        with self._lock:
            self.nextcloud.world.breached.add(sha1(password.encode()).hexdigest())
            for store in self.nextcloud.stores.values():
                for entry in store.all("password"):
                    store.assess(entry)

    def grant(self, login_url: str, user: VaultUser) -> None:
        """The user opens the address that Login Flow v2 gave, signs in and grants access."""
        with self._lock:
            self.nextcloud.grant(login_url, user.name)

    def wait(self, seconds: float) -> None:
        """Move the server's clock ahead."""
        self.nextcloud.world.seconds_ahead += seconds

    def _answer(self, request: Request) -> Reply | None:
        self.requests.append(request)
        return self.intercept(request, self._serve)

    def _serve(self, request: Request) -> Reply:
        with self._lock:
            return self.nextcloud.handle(request)


class _Listener(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, answer: Callable[[Request], Reply | None], tls: ssl.SSLContext | None):
        self.answer = answer
        self._tls = tls
        self._open: set[socket.socket] = set()
        super().__init__((LOOPBACK, 0), _Handler)

    def finish_request(self, request: Any, client_address: Any) -> None:
        with suppress(OSError):  # The client left, or did not trust the certificate.
            if self._tls:
                request = self._tls.wrap_socket(request, server_side=True)
            self._open.add(request)
            try:
                super().finish_request(request, client_address)
            finally:
                self._open.discard(request)
                request.close()

    def server_close(self) -> None:
        super().server_close()
        for connection in list(self._open):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    server: _Listener
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _respond(self) -> None:
        target = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        content = self.rfile.read(int(headers.get("content-length", 0)))
        reply = self.server.answer(
            Request(self.command, target.path, target.query, headers, content)
        )
        if reply is None:
            self.close_connection = True
            return
        if isinstance(reply.body, str):
            kind, body = "text/html; charset=UTF-8", reply.body.encode()
        else:
            kind = "application/json; charset=utf-8"
            body = json.dumps(reply.body, separators=(",", ":")).encode()
        self.send_response(reply.status)
        sent = {"Content-Type": kind, "Content-Length": str(len(body)), **reply.headers}
        for name, value in sent.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_DELETE = _respond

    def log_message(self, *_: object) -> None:
        """Say nothing: stderr belongs to the program that embeds the server."""
