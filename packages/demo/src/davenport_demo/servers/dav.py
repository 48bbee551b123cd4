"""Radicale, behind cheroot: its own server closes the connection after every request."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from cheroot.wsgi import Server
from radicale import config
from radicale.app import Application

from davenport_demo.servers import LOOPBACK, silence


def add_dav_user(folder: Path, name: str, password: str) -> None:
    with (folder / "users").open("a", encoding="utf-8") as users:
        users.write(f"{name}:{password}\n")


def add_collection(
    folder: Path, path: str, properties: Mapping[str, str], items: Mapping[str, bytes]
) -> None:
    """Write a collection in Radicale's documented storage format."""
    collection = folder / "collection-root" / path
    collection.mkdir(parents=True)
    (collection / ".Radicale.props").write_text(json.dumps(properties), encoding="utf-8")
    for name, data in items.items():
        (collection / name).write_bytes(data)


def dav_application(folder: Path, **sections: dict[str, str]) -> WSGIApplication:
    silence("radicale")
    (folder / "users").touch()
    settings = config.load()
    settings.update(
        {
            "auth": {
                "type": "htpasswd",
                "htpasswd_filename": str(folder / "users"),
                "htpasswd_encryption": "plain",
                "delay": "0",
            },
            "storage": {"filesystem_folder": str(folder), "filesystem_fsync": "False"},
            **sections,
        },
        "Davenport",
    )
    return _with_decoded_paths(Application(settings))


@contextmanager
def serve_dav(folder: Path, port: int = 0) -> Iterator[int]:
    """Serve the users and collections in `folder`, and yield the port."""
    server = Server(
        (LOOPBACK, port),
        dav_application(folder),
        request_queue_size=128,
        timeout=300,
        shutdown_timeout=1,
    )
    server.prepare()
    thread = Thread(target=server.serve, daemon=True)
    thread.start()
    try:
        yield int(server.bind_addr[1])
    finally:
        server.stop()
        thread.join()


def _with_decoded_paths(application: WSGIApplication) -> WSGIApplication:
    """WSGI hands over a path's bytes as Latin-1, and Radicale expects the text they encode."""

    def decoded(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"].encode("latin-1").decode(errors="replace")
        return application({**environ, "PATH_INFO": path}, start_response)

    return decoded
