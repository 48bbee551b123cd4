"""Radicale with a second, TLS port, where it also answers at the paths that Nextcloud uses."""

import os
import sys
import time
from pathlib import Path

import trustme
from cheroot.ssl.builtin import BuiltinSSLAdapter
from cheroot.wsgi import PathInfoDispatcher
from cheroot.wsgi import Server as WsgiServer

from benchmarks.session import cpu_seconds
from davenport_demo.servers.dav import dav_application, serve_dav
from tests.servers.base import HOST, free_ports
from tests.servers.radicale import Radicale

_MOUNTS = (
    "/",
    "/remote.php/dav",
    "/remote.php/dav/calendars",
    "/remote.php/dav/addressbooks/users",
)


class TlsRadicale(Radicale):
    def start(self):
        self.dav_port, self.tls_port = ports = free_ports(2)
        authority = trustme.CA()
        self.ca_file = self.folder / "ca.pem"
        authority.cert_pem.write_to_path(self.ca_file)
        certificate = authority.issue_cert("localhost", HOST)
        certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "server.pem")
        checkout = {"PYTHONPATH": str(Path(__file__).parents[1])}
        self.launch(sys.executable, "-m", __name__, *ports, ports=ports, env=checkout)

    def wait_until_idle(self):
        """A client that was ended may have left it working on a request."""
        pid = int((self.folder / "pid").read_text())
        for _ in range(100):
            before = cpu_seconds(pid)
            time.sleep(0.05)
            if cpu_seconds(pid) - before < 0.005:
                return


def _serve(plain_port, tls_port):
    Path("pid").write_text(str(os.getpid()))
    # The peers fetch a whole address book in one report, which is past Radicale's usual 10 MB.
    application = dav_application(Path.cwd(), reporting={"max_expand_occurrence_size": "0"})
    mounted = PathInfoDispatcher(dict.fromkeys(_MOUNTS, application))
    server = WsgiServer((HOST, tls_port), mounted, request_queue_size=128, timeout=300)
    server.keep_alive_conn_limit = 100  # Past its usual 10, everyone reconnects for each request.
    server.ssl_adapter = BuiltinSSLAdapter("server.pem", "server.pem")
    with serve_dav(Path.cwd(), plain_port):
        server.safe_start()


if __name__ == "__main__":
    _serve(*map(int, sys.argv[1:]))
