import pytest

from davenport_demo.vault import VaultServer
from tests.passwords.staging import PASSPHRASE
from tests.support.client import Dialog, connect


@pytest.fixture
def server():
    with VaultServer() as server:
        yield server


@pytest.fixture(params=["plain", "encrypted"])
def sam(request, server):
    """The person, once with each kind of vault."""
    return server.add_user("sam", PASSPHRASE if request.param == "encrypted" else None)


@pytest.fixture
def dialog():
    """A person who says yes."""
    return Dialog()


@pytest.fixture
async def davenport(server, sam, dialog):
    async with connect(server.environment(sam), dialog=dialog) as session:
        yield session
