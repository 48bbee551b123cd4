from contextlib import AsyncExitStack
from dataclasses import dataclass

import pytest

from davenport_demo.vault import VaultServer
from davenport_hosted import signing_in
from tests.hosted.deployments import operator_settings, serve
from tests.hosted.visitors import Browser
from tests.servers.base import DOMAIN
from tests.servers.dav_account import DavAccount
from tests.servers.dovecot import Dovecot, DovecotAccount
from tests.servers.postgres import Postgres


@dataclass(frozen=True)
class Member:
    """Someone with the same login at Dovecot and Radicale."""

    address: str
    mail: DovecotAccount
    dav: DavAccount


@pytest.fixture(autouse=True)
def _quick_refusals(monkeypatch):
    monkeypatch.setattr(signing_in, "REFUSAL_SECONDS", 0)


@pytest.fixture
def new_member(new_account, running):
    made = []

    def make():
        dav = new_account("radicale")
        made.append(DovecotAccount(running(Dovecot), dav.user))
        return Member(dav.user, made[-1], dav)

    yield make
    for account in made:
        account.__exit__()


@pytest.fixture
def ada(new_member):
    return new_member()


@pytest.fixture
def ben(new_member):
    return new_member()


@pytest.fixture
def settings(ada):
    """The operator's, for both servers and everyone at their domain."""
    return operator_settings(ada.mail, ada.dav) | {"DAVENPORT_ALLOWED_USERS": f"@{DOMAIN}"}


@pytest.fixture
def mail_settings(dovecot):
    return operator_settings(dovecot) | {"DAVENPORT_ALLOWED_USERS": f"@{DOMAIN}"}


@pytest.fixture
def vault(monkeypatch):
    monkeypatch.setenv("ALLOW_INSECURE_HTTP", "true")
    with VaultServer() as server:
        server.settings = {"NEXTCLOUD_URL": server.url}
        yield server


@pytest.fixture
def postgres(running):
    return running(Postgres)


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def start(stack):
    """`await start(settings)` serves until the test ends."""
    return lambda env: stack.enter_async_context(serve(env))


@pytest.fixture
def browser_at(stack):
    """A browser at a deployment, signed in if an address is given."""

    async def make(hosted, address=None):
        browser = await stack.enter_async_context(Browser(hosted.url))
        if address:
            page = await browser.sign_in(address)
            assert page.url.path == "/account", page.text
        return browser

    return make
