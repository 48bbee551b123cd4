from types import SimpleNamespace

import pytest

from davenport.net import http
from davenport_mail.imap import reader
from tests.faults.stage import running, staged
from tests.product.conftest import new_world  # noqa: F401


@pytest.fixture(autouse=True)
def _no_pause_between_tries(monkeypatch):
    for module in (http, reader):
        monkeypatch.setattr(module, "random", SimpleNamespace(uniform=lambda *_: 0))


@pytest.fixture
async def cold(new_world, home):  # noqa: F811
    async with staged(new_world().furnish(), home) as stage:
        yield stage


@pytest.fixture
async def stage(cold):
    async with running(cold):
        yield cold
