import json
import os
import signal
import socket
import ssl
import threading
import tomllib
import webbrowser
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import keyring
import pexpect
import pytest
from typer.testing import CliRunner

from davenport.cli import app
from tests.servers.base import DOMAIN, PASSWORD
from tests.servers.dovecot import Dovecot, DovecotAccount
from tests.setup.domain import Domain, OAuthDovecot
from tests.setup.keyrings import SmallKeyring
from tests.setup.names import resolving_at
from tests.support.client import command

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def domain(running, monkeypatch):
    """Every look-up of a name, here or in a child process, goes to this domain's DNS."""
    domain = running(Domain)
    domain.reset()
    monkeypatch.setattr(socket, "getaddrinfo", resolving_at(domain.dns.port))
    monkeypatch.setenv("TEST_DNS_PORT", str(domain.dns.port))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, [HERE / "site", HERE.parents[1]])))
    monkeypatch.setenv("DAVENPORT_DENY_TOOLS", "mail_recall")  # Its index needs a model.
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS", raising=False)
    return domain


@pytest.fixture(scope="session")
def _mail_server(running):
    running(Dovecot)  # Skips the test where there is none.
    with OAuthDovecot(running(Domain)) as server:
        yield server


@pytest.fixture
def new_person(new_account, domain, _mail_server, tmp_path):
    """Someone with mail and DAV under one address and password, and the flags that name both."""
    ca_file = tmp_path / "authorities.pem"
    ca_file.write_text(domain.ca_file.read_text() + _mail_server.ca_file.read_text())
    password_file = tmp_path / "password"
    password_file.write_text(f"{PASSWORD}\n")

    def make():
        dav = domain.dav = new_account("radicale")
        mail = stack.enter_context(DovecotAccount(_mail_server, dav.user))
        imap = f"localhost:{_mail_server.tls_port}"
        return SimpleNamespace(
            address=dav.user,
            dav=dav,
            mail=mail,
            imap=imap,
            ca_file=ca_file,
            password_file=password_file,
            script=[dav.user, "--ca-file", ca_file, "--password-file", password_file, "--yes"],
            servers=["--imap", imap, "--caldav", dav.url, "--carddav", dav.url],
        )

    with ExitStack() as stack:
        yield make


@pytest.fixture
def sam(new_person):
    return new_person()


@pytest.fixture
def secrets(home):
    """The entries of a keyring for this process."""
    keyring.set_keyring(backend := SmallKeyring())
    return backend.entries


def _with_nameserver(arguments, domain):
    more = ["--nameserver", f"127.0.0.1:{domain.dns.port}"] if arguments[0] == "setup" else []
    return [*map(str, arguments), *more]


@pytest.fixture
def run(domain, monkeypatch):
    """Runs a command in this process, with no terminal, and checks its exit code."""
    # Starting the log would take it from pytest for the rest of the run.
    for module in ("startup", "logs"):
        monkeypatch.setattr(f"davenport.{module}.start_logging", lambda **_: None)

    def run(*arguments, code=0, input=None):
        arguments = _with_nameserver(arguments, domain)
        ended = CliRunner().invoke(app, arguments, input=input, catch_exceptions=False)
        assert ended.exit_code == code, ended.output
        return ended.output

    return run


@pytest.fixture
def call(run):
    return lambda tool, **given: json.loads(run("call", tool, json.dumps(given), "--json"))


class Terminal(pexpect.spawn):
    shown = ""

    def see(self, pattern):
        self.expect(pattern)
        self.shown += self.before + self.after
        return self.match

    def answer(self, question, text=""):
        self.see(f"{question}[^\n]*: $")
        self.sendline(text)

    def end(self):
        self.expect(pexpect.EOF)
        self.shown += self.before
        return self.wait()


@pytest.fixture
def terminal(domain):
    """Starts a command in a pseudo-terminal."""

    def start(*arguments):
        arguments = _with_nameserver(arguments, domain)
        child = Terminal(
            command(),
            arguments,
            timeout=90,
            encoding="utf-8",
            dimensions=(40, 120),
            # A test run that a shell started in the background would pass on an ignored Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        return stack.enter_context(child)

    with ExitStack() as stack:
        yield start


@pytest.fixture
def browser(domain, monkeypatch):
    """Follows what setup opens to its end, unless `visit` is replaced."""

    def visit(url):
        trust = ssl.create_default_context(cafile=domain.ca_file)
        return httpx.get(url, verify=trust, follow_redirects=True, trust_env=False)

    def open_page(url):
        assert url.startswith("https://") and f".{DOMAIN}/" in url
        threading.Thread(target=browser.visit, args=[url]).start()

    browser = SimpleNamespace(visit=visit)
    monkeypatch.setenv("BROWSER", "recorded")
    monkeypatch.setattr(webbrowser, "open", open_page)
    return browser


@pytest.fixture
def saved(home):
    """What config.toml holds now."""
    return lambda: tomllib.loads((home / "config.toml").read_text("utf-8-sig"))


@pytest.fixture
def on_disk(home):
    """Whether any of Davenport's files holds this text."""
    return lambda text: any(text.encode() in f.read_bytes() for f in home.rglob("*") if f.is_file())
