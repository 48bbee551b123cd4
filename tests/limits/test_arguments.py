"""What a model sends: too much of it, or a cursor or marker with anything behind its check."""

import pytest

from davenport.opaque import pack
from tests.support.client import connect

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("ids", "words"),
    [
        (["a" * 3_000_001], "3,000,000 characters"),
        (["a"] * 10_001, "10,000 values"),
        ("[" * 900 + "]" * 900, "8 deep"),
    ],
    ids=["long", "many", "deep"],
)
async def test_oversized_arguments_are_refused_before_any_server_is_asked(dovecot, ids, words):
    with dovecot.proxied() as proxy:
        async with connect(proxy.env) as d:
            error = await d.error("mail_read", ids=ids)
        assert (error.code, proxy.connections) == ("too_large", 0)
    assert words in error.text


@pytest.mark.parametrize("values", [["odd"], ["a", 1], [["a"], "b"], ["a", "\ud800"]], ids=ascii)
async def test_a_marker_of_the_wrong_shape_is_invalid_input(dovecot, values):
    async with connect(dovecot.env) as d:
        assert "marker" in await d.call("changes_since", marker=pack(["a", None], "marker local"))
        error = await d.error("changes_since", marker=pack(values, "marker local"))
    assert error.code == "invalid_input"
