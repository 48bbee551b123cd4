import pytest

from tests.hostile.planting import PlantedWorld, learn_planted, plant
from tests.product.conftest import clipboard, new_world  # noqa: F401
from tests.support.client import connect


@pytest.fixture
async def world(new_world):  # noqa: F811
    """Its calendar is on Cyrus, which really sends mail. `world.dav.sent()` has that mail."""
    world = PlantedWorld(**vars(new_world("cyrus_dav"))).furnish()
    async with connect(world.env) as d:
        await world.learn_ids(d)
        return await learn_planted(plant(world), d)
