"""The servers as pytest fixtures. Each starts when first needed and serves the whole run."""

import os
from contextlib import ExitStack

import pytest

from tests.servers.base import Unavailable
from tests.servers.cyrus import Cyrus
from tests.servers.dav_stand_ins import ICloud, Nextcloud
from tests.servers.dovecot import Dovecot, PoorDovecot
from tests.servers.pymap import Pymap
from tests.servers.radicale import Radicale
from tests.servers.sabre import Sabre
from tests.servers.xandikos import MailingXandikos, Xandikos

IMAP_SERVERS = {
    "dovecot": (Dovecot, Dovecot.account),
    "dovecot_poor": (PoorDovecot, PoorDovecot.account),
    "cyrus_imap": (Cyrus, Cyrus.imap_account),
    "pymap": (Pymap, Pymap.account),
}
DAV_SERVERS = {
    "radicale": (Radicale, Radicale.account),
    "cyrus_dav": (Cyrus, Cyrus.dav_account),
    "xandikos": (Xandikos, Xandikos.account),
    "sabre": (Sabre, Sabre.account),
    "icloud": (ICloud, ICloud.account),
}
_ALL = (
    IMAP_SERVERS
    | DAV_SERVERS
    | {
        "xandikos_mailing": (MailingXandikos, Xandikos.account),
        "nextcloud": (Nextcloud, Nextcloud.account),
    }
)


def unavailable(reason):
    """Skip the test, except in CI, where everything must be there."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def running():
    """`running(Dovecot)` is the run's one instance of that server."""
    servers = {}

    def get(kind):
        if kind not in servers:
            try:
                servers[kind] = stack.enter_context(kind())
            except Unavailable as lack:
                servers[kind] = f"{kind.name} {lack}"
        if isinstance(servers[kind], str):
            unavailable(servers[kind])
        return servers[kind]

    with ExitStack() as stack:
        yield get


@pytest.fixture
def new_account(running):
    """`new_account("dovecot")` is one more empty account on that server."""

    def make(name):
        kind, create = _ALL[name]
        return stack.enter_context(create(running(kind)))

    with ExitStack() as stack:
        yield make


@pytest.fixture(params=IMAP_SERVERS)
def imap_account(request, new_account):
    return new_account(request.param)


@pytest.fixture(params=DAV_SERVERS)
def dav_account(request, new_account):
    return new_account(request.param)


def _account_on(name):
    return pytest.fixture(lambda new_account: new_account(name), name=name)


dovecot = _account_on("dovecot")
dovecot_poor = _account_on("dovecot_poor")
cyrus_imap = _account_on("cyrus_imap")
pymap = _account_on("pymap")
radicale = _account_on("radicale")
cyrus_dav = _account_on("cyrus_dav")
xandikos = _account_on("xandikos")
xandikos_mailing = _account_on("xandikos_mailing")
sabre = _account_on("sabre")
icloud = _account_on("icloud")
nextcloud = _account_on("nextcloud")
