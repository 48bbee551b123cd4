from contextlib import ExitStack

import pytest

from davenport_mail.sync import fill
from tests.mail.providers import PROVIDERS, acting_as
from tests.servers.fixtures import IMAP_SERVERS


@pytest.fixture
def account_at(new_account):
    """`account_at("icloud")` is an empty account on a stand-in, or on a real server."""

    def make(name):
        if name in IMAP_SERVERS:
            return new_account(name)
        return stack.enter_context(acting_as(name, new_account("dovecot")))

    with ExitStack() as stack:
        yield make


@pytest.fixture(params=[*IMAP_SERVERS, *PROVIDERS])
def mail_account(request, account_at):
    """An account on each real server and each provider's stand-in."""
    return account_at(request.param)


@pytest.fixture
def no_fill(monkeypatch):
    """The mirror holds only what the calls themselves load."""
    monkeypatch.setattr(fill, "HEAD_START_SECONDS", 3600)
