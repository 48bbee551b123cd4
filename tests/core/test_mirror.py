import asyncio
import os
import stat

import keyring
import pytest
from keyring.backends import fail

from davenport import SharedCheck
from tests.core.keyrings import MemoryKeyring
from tests.support.client import connect

pytestmark = pytest.mark.anyio

PROBE = {"PROBE_URL": "http://127.0.0.1:9/"}


@pytest.fixture(autouse=True)
def _probe(install):
    install("probe")


async def remembered(word="", **env):
    async with connect(PROBE | env) as d:
        return (await d.call("probe_remember", word=word)).get("values", [])


async def test_the_mirror_lasts_and_is_encrypted_and_private(home):
    await remembered("marzipan")
    assert await remembered() == ["marzipan"]
    assert not any(b"marzipan" in f.read_bytes() for f in home.rglob("*") if f.is_file())
    for file in (*home.rglob("*.db"), home / "key"):
        assert os.name == "nt" or stat.S_IMODE(file.stat().st_mode) == 0o600


async def test_a_mirror_in_memory_leaves_no_file(home):
    assert await remembered("marzipan", DAVENPORT_MIRROR="memory") == ["marzipan"]
    assert list(home.rglob("*.db")) == []


@pytest.mark.parametrize("start", [0, 4096])
async def test_a_damaged_mirror_is_rebuilt(home, start):
    await remembered("old")
    (file,) = home.rglob("*.db")
    file.write_bytes(file.read_bytes()[:start] + b"rubbish!" * 512)
    assert await remembered("new") == ["new"]


async def test_a_mirror_deleted_under_a_running_server_is_rebuilt(home):
    async with connect(PROBE) as d:
        await d.call("probe_remember", word="old")
        next(home.rglob("*.db")).unlink()
        assert (await d.call("probe_remember", word="new"))["values"] == ["new"]
    assert await remembered() == ["new"]


async def test_a_process_that_cannot_reach_the_key_says_so_and_makes_no_new_one(home):
    ring = MemoryKeyring()
    keyring.set_keyring(ring)
    await remembered("marzipan")
    keyring.set_keyring(fail.Keyring())
    async with connect(PROBE) as d:
        assert "keyring" in (await d.error("probe_remember")).text
    assert not (home / "key").exists()
    (key,) = ring.entries.values()
    assert await remembered(DAVENPORT_KEY=key) == ["marzipan"]


async def test_a_wrong_key_is_refused_and_destroys_nothing():
    await remembered("marzipan", DAVENPORT_KEY="the first of two keys")
    async with connect(PROBE | {"DAVENPORT_KEY": "the second of two keys"}) as d:
        assert "DAVENPORT_KEY" in (await d.error("probe_remember")).text
    assert await remembered(DAVENPORT_KEY="the first of two keys") == ["marzipan"]


async def test_a_read_joins_only_a_check_that_has_not_been_sent():
    sent, answered = [], asyncio.Event()

    async def check():
        sent.append(len(sent))
        await answered.wait()
        return sent[-1]

    shared = SharedCheck(check)
    first = asyncio.create_task(shared())
    while not sent:
        await asyncio.sleep(0)
    later = asyncio.gather(*(shared() for _ in range(5)))
    await asyncio.sleep(0)
    answered.set()
    assert (await first, await later) == (0, [1] * 5)


async def test_a_check_that_fails_after_its_caller_left_is_no_error_of_the_loop():
    reported, left = [], asyncio.Event()
    asyncio.get_running_loop().set_exception_handler(lambda _, context: reported.append(context))

    async def check():
        await left.wait()
        raise OSError

    with pytest.raises(TimeoutError):
        await asyncio.wait_for(SharedCheck(check)(), 0.01)
    left.set()
    await asyncio.sleep(0.01)
    assert reported == []
