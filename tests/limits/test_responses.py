"""What an HTTP server sends back: compressed unasked, or XML that is built to grow."""

import gzip
import zlib

import pytest

from davenport_dav import client, multistatus
from tests.core.conftest import install, web
from tests.support.client import connect

__all__ = ["install", "web"]
pytestmark = pytest.mark.anyio

LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


@pytest.fixture(scope="module")
def bomb():
    return gzip.compress(bytes(40 << 20))


def always(encoding, body):
    return [(200, {"Content-Encoding": encoding}, body)] * 3


@pytest.mark.parametrize(
    ("encoding", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)]
)
async def test_a_body_compressed_unasked_is_read(install, web, encoding, pack):
    install("probe")
    async with connect(web(*always(encoding, pack(b"fine"))).env) as d:
        assert (await d.call("probe_fetch"))["values"] == ["fine"]


@pytest.mark.parametrize("layers", [1, 2])
async def test_a_compression_bomb_is_not_unpacked(install, web, memory_under, bomb, layers):
    install("probe")
    body = bomb if layers == 1 else gzip.compress(bomb)
    server = web((200, {}, b""), *always(", ".join(["gzip"] * layers), body))
    async with connect(server.env) as d:
        await d.call("probe_fetch")
        with memory_under(3):
            error = await d.error("probe_fetch")
    assert error.code == ("too_large" if layers == 1 else "unreachable")


async def test_a_compressed_body_that_is_cut_short_is_no_answer(install, web):
    install("probe")
    async with connect(web(*always("gzip", gzip.compress(b"fine")[:-6])).env) as d:
        assert (await d.error("probe_fetch")).code == "unreachable"


@pytest.mark.parametrize(
    ("prolog", "inside"),
    [
        ("", "<a>" * 2100 + "</a>" * 2100),
        (f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]>', '<a b="&e10;">&e10;</a>'),
    ],
    ids=["deep", "entities"],
)
def test_xml_that_is_built_to_grow_is_not_read(prolog, inside):
    with pytest.raises(multistatus.NotMultistatus):
        multistatus.parse(f'{prolog}<multistatus xmlns="DAV:">{inside}</multistatus>'.encode())


async def test_an_answer_with_too_many_tags_is_refused(web):
    body = b'<multistatus xmlns="DAV:">%s</multistatus>' % (b"<a/>" * client.MAX_TAGS)
    server = web(*[(207, {}, body)] * 20)
    env = {name.replace("PROBE", "CARDDAV"): value for name, value in server.env.items()}
    async with connect(env) as d:
        error = await d.error("contacts_list")
    assert (error.code, "5,000,000 XML tags" in error.text) == ("too_large", True)
