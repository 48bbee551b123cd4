"""The MCP servers that are compared: how each is installed, and pointed at the stage.

The peers are black boxes. Each gets a private home and no environment but its settings, and every
setting that names a host is given, because one of them would otherwise use iCloud's.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from benchmarks.session import Answer, Session
from benchmarks.wire import Wire
from benchmarks.world.agenda import ZONE
from tests.servers.base import HOST, PASSWORD, Unavailable
from tests.support.client import command

LATENCY = 0.040
US = "davenport"

_NODE = 26


def davenport_settings(stage, home):
    """All but the mail and DAV accounts."""
    return stage.vault_env | {
        "DAVENPORT_HOME": str(home),
        "DAVENPORT_KEY": "a key for the benchmarks only, and no secret",
        "DAVENPORT_TIMEZONE": str(ZONE),
        "DAVENPORT_RECALL_MODEL": "none",
        "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
    }


def _davenport(stage, home, imap_port, url, _smtp_port):
    accounts = stage.mail.env_at(imap_port) | stage.dav.env
    secured = {"IMAP_TLS": "implicit", "DAVENPORT_CA_FILE": stage.ca_file}
    urls = {"CALDAV_URL": url, "CARDDAV_URL": url}
    return davenport_settings(stage, home) | accounts | secured | urls


def _email_mcp(stage, _home, imap_port, _url, smtp_port):
    settings = {
        "ADDRESS": stage.mail.address,
        "USERNAME": stage.mail.user,
        "PASSWORD": PASSWORD,
        "IMAP_HOST": HOST,
        "IMAP_PORT": imap_port,
        "IMAP_TLS": "true",
        "SMTP_HOST": HOST,
        "SMTP_PORT": smtp_port,
    }
    return {f"MCP_EMAIL_{name}": value for name, value in settings.items()}


def _icloud_mcp(stage, home, imap_port, url, smtp_port):
    return {
        "IMAP_HOST": HOST,
        "IMAP_PORT": imap_port,
        "SMTP_HOST": HOST,
        "SMTP_PORT": smtp_port,
        "CALDAV_URL": url,
        "CARDDAV_URL": url,
        "ICLOUD_USERNAME": stage.mail.user,
        "ICLOUD_APP_PASSWORD": PASSWORD,
        "ICLOUD_EMAIL_ADDRESS": stage.mail.address,
        "ICLOUD_KEYCHAIN": "false",
        "DEFAULT_TIMEZONE": ZONE,
        "DATA_DIR": home,
    }


def _nextcloud_mcp(stage, _home, _imap_port, url, _smtp_port):
    return {
        "NEXTCLOUD_HOST": url.rstrip("/"),
        "NEXTCLOUD_USERNAME": stage.dav.user,
        "NEXTCLOUD_PASSWORD": PASSWORD,
        "METRICS_ENABLED": "false",
    }


@dataclass(frozen=True)
class Contender:
    name: str
    package: str
    command: str
    """The program, below the folder that the package is installed in, and its arguments."""
    settings: Callable


DAVENPORT = Contender(US, "", "davenport serve", _davenport)
PEERS = (
    Contender(
        "cf", "@codefuturist/email-mcp@0.2.0", "node_modules/.bin/email-mcp stdio", _email_mcp
    ),
    Contender("ep", "icloud-mcp-server==0.12.1", "bin/icloud-mcp --local", _icloud_mcp),
    Contender(
        "ncm",
        "nextcloud-mcp-server==0.202.1",
        "bin/nextcloud-mcp-server run --transport stdio "
        "--enable-app calendar --enable-app contacts",
        _nextcloud_mcp,
    ),
)


def install_peers(folder):
    """What is already in `folder` is kept."""
    for peer in PEERS:
        target = folder / peer.name
        if (target / peer.command.split()[0]).exists():
            continue
        if "==" in peer.package:
            _run(sys.executable, "-m", "venv", target)
            _run(target / "bin/pip", "install", "--quiet", peer.package)
        else:
            _provide_node(folder)
            npm = ("npm", "install", "--silent", "--ignore-scripts", "--prefix", target)
            _run(*npm, peer.package, env=os.environ | {"PATH": _path(folder)})


def _provide_node(folder):
    if node := shutil.which("node", path=_path(folder)):
        version = subprocess.check_output([node, "--version"], text=True)
        if int(re.match(r"v(\d+)", version)[1]) >= _NODE:
            return
    if not shutil.which("micromamba"):
        raise Unavailable(f"needs Node {_NODE} or later, or micromamba to fetch it")
    channel = ("--channel", "conda-forge", "--override-channels")
    _run("micromamba", "create", "-qy", "--prefix", folder / "node", *channel, f"nodejs={_NODE}")


def _path(folder):
    return f"{folder / 'node/bin'}{os.pathsep}{os.environ['PATH']}"


def _run(*arguments, env=None):
    subprocess.run(arguments, env=env, check=True, timeout=900, stdout=sys.stderr)


@dataclass(frozen=True)
class Sample:
    answer: Answer
    ms: float
    own_ms: float
    """Outside the span from the first request to the last answer."""
    cpu_ms: float
    round_trips: int
    kilobytes: float


class Seat:
    """A contender's place on the stage: its own proxies, so that its traffic is counted alone."""

    def __init__(self, contender, stage, installed, wires, smtp_port):
        self.name = contender.name
        self.home = stage.new_home()
        self._contender, self._stage, self._installed = contender, stage, installed
        self._wires, self._smtp_port = wires, smtp_port

    def env(self, home):
        imap, dav = self._wires
        url = f"https://{HOST}:{dav.port}/"
        env = self._contender.settings(self._stage, home, imap.port, url, self._smtp_port)
        trust = ("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")
        env |= dict.fromkeys(trust, self._stage.ca_file)
        env |= {"HOME": home, "PATH": _path(self._installed), "TZ": ZONE}
        return {name: str(value) for name, value in env.items()}

    def start(self, home=None, **more):
        program, *arguments = self._contender.command.split()
        path = command() if self.name == US else self._installed / self.name / program
        home = home or self.home
        return Session([path, *arguments], self.env(home) | more, home)

    def time(self, session, tool, arguments):
        for wire in self._wires:
            wire.reset()
        cpu, began = session.cpu_seconds(), time.perf_counter()
        answer = session.call(tool, arguments)
        seconds = time.perf_counter() - began
        return Sample(
            answer,
            ms=1000 * seconds,
            own_ms=1000 * (seconds - max(wire.waited for wire in self._wires)),
            cpu_ms=1000 * (session.cpu_seconds() - cpu),
            round_trips=max(wire.round_trips for wire in self._wires),
            kilobytes=sum(wire.bytes_down for wire in self._wires) / 1000,
        )


@contextmanager
def seated(stage, installed):
    """Every contender's Seat, by name."""
    with ExitStack() as stack:
        # Nothing here sends mail. The peers get a port that is ours and refuses connections.
        no_smtp = stack.enter_context(socket.socket())
        no_smtp.bind((HOST, 0))
        seats = {}
        for contender in (DAVENPORT, *PEERS):
            ports = (stage.mail.server.tls_port, stage.dav.server.tls_port)
            wires = [stack.enter_context(Wire(port, LATENCY)) for port in ports]
            seats[contender.name] = Seat(
                contender, stage, installed, wires, no_smtp.getsockname()[1]
            )
        yield seats
