import copykitten
import pytest

from davenport_demo.vault import VaultServer
from tests.product.world import World
from tests.support.client import connect


@pytest.fixture
def new_world(new_account):
    """Makes empty worlds, on Dovecot, Radicale or another DAV server, and the vault's stand-in."""

    def make(dav="radicale", **options):
        mail, dav = new_account("dovecot"), new_account(dav)
        vault = server.add_user(mail.user.partition("@")[0])
        env = mail.env | dav.env | server.environment(vault)
        env |= {"DAVENPORT_TIMEZONE": "Europe/Berlin", "DAVENPORT_EMAIL": dav.address}
        return World(mail, dav, vault, env, **options)

    with VaultServer() as server:
        yield make


@pytest.fixture
async def world(new_world):
    world = new_world().furnish()
    async with connect(world.env) as d:
        return await world.learn_ids(d)


@pytest.fixture(autouse=True)
def clipboard(monkeypatch):
    """All that was copied. The vault's own tests use a real clipboard."""
    copied = []
    monkeypatch.setattr(copykitten, "copy", copied.append)
    monkeypatch.setattr(copykitten, "paste", str)
    return copied
