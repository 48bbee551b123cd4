import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.core.plugins import notes as notes_plugin

ROOT = Path(__file__).parents[2]


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install modules of plugins/ by entry point, here and for child processes."""

    def install(*names):
        info = tmp_path / "site" / "plugins-1.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: plugins\nVersion: 1\n")
        points = "".join(f"{name} = tests.core.plugins.{name}:provider\n" for name in names)
        (info / "entry_points.txt").write_text(f"[davenport.providers]\n{points}")
        monkeypatch.syspath_prepend(info.parent)
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(info.parent), str(ROOT)]))

    return install


class Scripted(BaseHTTPRequestHandler):
    """Gives the server's `replies` in turn, and then `ok`."""

    protocol_version = "HTTP/1.1"

    def answer(self):
        server = self.server
        server.seen.append(SimpleNamespace(method=self.command, path=self.path, head=self.headers))
        status, headers, body = server.replies.pop(0) if server.replies else (200, {}, b"ok")
        if status is None:
            self.close_connection = True
            return
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = do_PROPFIND = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def web():
    """Starts scripted HTTP servers. Each has `url`, `env`, `replies` and `seen`."""
    started = []

    def start(*replies, tls=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Scripted)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.replies, server.seen = list(replies), []
        server.url = f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}/"
        server.env = {"PROBE_URL": server.url, "PROBE_USERNAME": "sam", "PROBE_PASSWORD": "pw"}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        started.append(server)
        return server

    yield start
    for server in started:
        server.shutdown()
        server.server_close()


@pytest.fixture
def notes(install, monkeypatch):
    """The server of the notes provider, holding one note."""
    install("notes", "toy")
    monkeypatch.setattr(notes_plugin, "SERVER", notes_plugin.Server({"todo": "buy milk"}))
    return notes_plugin.SERVER
