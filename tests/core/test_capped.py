import json
import os
import sys
import time

import pytest

from davenport import InvalidInput, TooLarge, excerpt, run_capped

pytestmark = pytest.mark.anyio


async def test_the_child_answers_and_inherits_no_credential(monkeypatch):
    monkeypatch.setenv("IMAP_PASSWORD", "hunter2")
    assert await run_capped(os.getenv, "IMAP_PASSWORD", "absent", seconds=30) == "absent"


async def test_work_past_its_time_is_stopped():
    with pytest.raises(TooLarge, match="took over"):
        await run_capped(time.sleep, 60, seconds=0.2)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
async def test_work_past_its_memory_is_stopped():
    with pytest.raises(TooLarge, match="512 MB"):
        await run_capped(bytearray, 1 << 30, seconds=30, megabytes=512)


async def test_errors_cross_back_without_their_content():
    with pytest.raises(InvalidInput, match="offset must be"):
        await run_capped(excerpt, "text", 99, seconds=30)
    with pytest.raises(InvalidInput, match=r"damaged.*JSONDecodeError"):
        await run_capped(json.loads, "private", seconds=30)
