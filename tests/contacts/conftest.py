from datetime import datetime

import pytest

from davenport import Context
from tests.support.client import connect


@pytest.fixture
async def davenport(dav_account):
    env = {name: value for name, value in dav_account.env.items() if name.startswith("CARDDAV_")}
    async with connect(env) as session:
        yield session


@pytest.fixture
def today(monkeypatch):
    """`today("2026-12-30")` sets the person's date."""

    def set_to(day):
        noon = datetime.fromisoformat(f"{day}T12:00")
        monkeypatch.setattr(Context, "now", lambda self: noon.replace(tzinfo=self.timezone))

    return set_to
