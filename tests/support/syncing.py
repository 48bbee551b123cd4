"""`davenport sync`, in this process."""

import os
from unittest.mock import patch

from davenport.cli.sync import fill_mirrors
from davenport.startup import open_context


async def sync(env):
    with patch.dict(os.environ, {name: str(value) for name, value in env.items()}):
        async with open_context() as context:
            assert await fill_mirrors(context)
