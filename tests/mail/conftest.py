import pytest

from tests.servers.fixtures import IMAP_SERVERS


@pytest.fixture(params=IMAP_SERVERS)
def mail_account(request, new_account):
    """An account on each real server."""
    return new_account(request.param)
