"""Radicale, the demo's DAV server, in a process of its own so that its CPU time is not ours."""

import sys
from urllib.parse import unquote, urlsplit

from davenport_demo.servers.dav import add_dav_user
from tests.servers.base import DOMAIN, PASSWORD, Server, free_ports, fresh_name
from tests.servers.dav_account import DavAccount

_MAIN = """
import pathlib, signal, sys
from davenport_demo.servers.dav import serve_dav
with serve_dav(pathlib.Path.cwd(), int(sys.argv[1])):
    signal.pause()
"""


class Radicale(Server):
    name = "radicale"

    def start(self):
        [self.dav_port] = free_ports(1)
        self.launch(sys.executable, "-c", _MAIN, self.dav_port, ports=[self.dav_port])

    def account(self):
        user = f"{fresh_name()}@{DOMAIN}"
        add_dav_user(self.folder, user, PASSWORD)
        return RadicaleAccount(self, user, user, f"/{user}/", f"/{user}/").furnish()


class RadicaleAccount(DavAccount):
    def seed(self, collection, items, suffix):
        folder = self.server.folder / f"collection-root{unquote(urlsplit(collection).path)}"
        for item in items:
            data = item.encode() if isinstance(item, str) else item
            (folder / f"{fresh_name()}{suffix}").write_bytes(data)
        self.client.children(collection)  # Radicale parses and caches new files when it lists them.
