import pytest

from davenport_demo.vault import VaultServer
from tests.support.client import connect

PASSPHRASE = "correct horse battery staple"


@pytest.fixture
def server():
    with VaultServer() as server:
        yield server


@pytest.fixture(params=["plain", "encrypted"])
def sam(request, server):
    """The person, once with each kind of vault."""
    return server.add_user("sam", PASSPHRASE if request.param == "encrypted" else None)


@pytest.fixture
async def davenport(server, sam):
    async with connect(server.environment(sam)) as session:
        yield session
