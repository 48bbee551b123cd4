import pytest

from tests.support.client import connect


@pytest.fixture
async def davenport(dav_account):
    async with connect(dav_account.env) as session:
        yield session
