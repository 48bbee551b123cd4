"""The domain example.test, on loopback: its DNS, and a web server in front of the real servers."""

import base64
import http.client
import json
import random
import ssl
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

import trustme

from tests.servers.base import DOMAIN, HOST, Server, require_root
from tests.servers.dovecot import Dovecot
from tests.setup.authority import Authority
from tests.setup.names import NameServer

WEB_HOSTS = (DOMAIN, *(f"{name}.{DOMAIN}" for name in ("autoconfig", "dav", "cloud", "login")))
TOKEN_URL = f"https://login.{DOMAIN}/token"
AUTHORIZE_URL = f"https://login.{DOMAIN}/authorize"
_DAV_PATHS = ("/dav/", "/remote.php/dav/")


class Domain(Server):
    """Discovery asks at port 443, so the web server has that port on an address of its own."""

    name = "domain"

    def start(self):
        require_root()
        self.ca = trustme.CA()
        self.ca_file = self.write("ca.pem", self.ca.cert_pem.bytes().decode())
        self.dns = self._serve(NameServer())
        self.web_address = "127.{}.{}.{}".format(*random.SystemRandom().sample(range(2, 250), 3))
        self._serve(_Web((self.web_address, 443), _Page))
        self.plain_port = self._serve(_Web((HOST, 0), _Introspection)).server_address[1]
        self._good = self.context_for(*WEB_HOSTS)
        self.reset()

    def reset(self):
        self.dns.records = {(host, "A"): [self.web_address] for host in WEB_HOSTS}
        self.dns.asked.clear()
        self.tls = self._good
        self.pages = {}
        """Answers by `host/path`."""
        self.dav = None
        """The DAV account that is served at `_DAV_PATHS`."""
        self.vault = None
        self.app_passwords = lambda user, password: False
        self.authority = Authority()
        self.credentials_seen = []

    def context_for(self, *hosts, **validity):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.ca.issue_cert(*hosts, **validity).configure_cert(context)
        return context

    def publish(self, label, kind, *values):
        self.dns.records[f"{label}.{DOMAIN}".lstrip("."), kind] = values

    def redirect(self, place, target):
        self.pages[place] = (301, {"Location": target}, b"")

    def _serve(self, server):
        server.domain = self
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        self.cleanup.callback(server.server_close)
        self.cleanup.callback(server.shutdown)
        return server


class _Web(ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True
    request_queue_size = 128

    def finish_request(self, request, address):
        with suppress(OSError):  # The client left, or did not trust the certificate.
            if self.server_address[1] == 443:
                request = self.domain.tls.wrap_socket(request, server_side=True)
            with request:
                super().finish_request(request, address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, content = self.answer(self.server.domain, body)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = do_PROPFIND = do_REPORT = respond

    def log_message(self, *_):
        pass


def _as_json(status, value):
    return status, {"Content-Type": "application/json"}, json.dumps(value).encode()


class _Page(_Handler):
    def answer(self, domain, body):
        target = urlsplit(self.path)
        if credentials := self.headers["Authorization"]:
            domain.credentials_seen.append(credentials)
        if page := domain.pages.get(self.headers["Host"] + target.path):
            return page
        if target.path == "/token":
            return _as_json(*domain.authority.token(dict(parse_qsl(body.decode()))))
        if target.path == "/authorize":
            return 302, {"Location": domain.authority.authorize(dict(parse_qsl(target.query)))}, b""
        for prefix in _DAV_PATHS:
            if domain.dav and self.path.startswith(prefix):
                headers = {"X-Script-Name": prefix[:-1]} | self._signed_in(domain)
                return self._forward(domain.dav.port, self.path[len(prefix) - 1 :], body, headers)
        if domain.vault and self.path.startswith(("/index.php/", "/ocs/")):
            return self._forward(urlsplit(domain.vault.url).port, self.path, body, {})
        return 404, {}, b"<!DOCTYPE html><title>Not found</title>"

    def _signed_in(self, domain):
        """The DAV server knows neither OAuth nor Nextcloud's app passwords, so we check those."""
        scheme, _, proof = self.headers.get("Authorization", "").partition(" ")
        basic = base64.b64decode(proof).decode().split(":", 1) if scheme == "Basic" else None
        if not (domain.app_passwords(*basic) if basic else domain.authority.accepts(proof)):
            return {}
        pair = f"{domain.dav.user}:{domain.dav.password}".encode()
        return {"Authorization": f"Basic {base64.b64encode(pair).decode()}"}

    def _forward(self, port, path, body, headers):
        connection = http.client.HTTPConnection(HOST, port, timeout=60)
        connection.request(self.command, path, body, dict(self.headers) | headers)
        reply = connection.getresponse()
        kept = {k: v for k, v in reply.headers.items() if k.lower() not in _HOP_BY_HOP}
        content = reply.read()
        connection.close()
        return reply.status, kept, content


_HOP_BY_HOP = {"connection", "content-length", "transfer-encoding", "date", "server"}


class _Introspection(_Handler):
    """Where Dovecot asks whether a token is good (RFC 7662)."""

    def answer(self, domain, body):
        active = domain.authority.accepts(dict(parse_qsl(body.decode()))["token"])
        return _as_json(200, {"active": active, "username": domain.dav.user})


class OAuthDovecot(Dovecot):
    """It also takes the authority's tokens, for the user of the domain's DAV account."""

    name = "dovecot-oauth"

    def __init__(self, domain):
        self._port = domain.plain_port

    def start(self):
        settings = self.write(
            "oauth2.conf",
            f"introspection_mode = post\nintrospection_url = http://{HOST}:{self._port}/\n"
            "username_attribute = username\nactive_attribute = active\nactive_value = true\n",
        )
        self.more_config = (
            f"passdb {{\n driver = oauth2\n mechanisms = xoauth2\n args = {settings}\n}}"
        )
        super().start()
