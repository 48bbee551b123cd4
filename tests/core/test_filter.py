import pytest

from davenport import ConfigError
from tests.support.client import connect

pytestmark = pytest.mark.anyio

READS = {"probe_echo", "probe_fetch", "probe_remember", "probe_settings", "probe_fail"}


@pytest.fixture(autouse=True)
def _probe(install, monkeypatch):
    install("probe", "toy")
    monkeypatch.setenv("PROBE_URL", "http://127.0.0.1:9/")


async def listed(env, alone=None):
    async with connect(env, alone=alone) as d:
        return set(await d.tools())


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({"DAVENPORT_ALLOW_TOOLS": " Probe_Echo , fetch,"}, {"probe_echo", "probe_fetch"}),
        ({"DAVENPORT_ALLOW_TOOLS": "probe_f*"}, {"probe_fetch", "probe_fail"}),
        ({"DAVENPORT_ALLOW_TOOLS": "probe_*", "PROBE_DENY_TOOLS": "nothing"}, READS),
        ({"DAVENPORT_ALLOW_TOOLS": "probe_*", "DAVENPORT_READ_ONLY": "YES"}, READS),
        ({"DAVENPORT_ALLOW_TOOLS": "probe_*", "PROBE_READ_ONLY": " on "}, READS),
        ({"DAVENPORT_ALLOW_TOOLS": "probe_*", "PROBE_READONLY": "1"}, READS),
        ({"DAVENPORT_ALLOW_TOOLS": "probe_*", "PROBE_READ_ONLY": "no"}, READS | {"probe_nothing"}),
        ({"DAVENPORT_ALLOW_TOOLS": "mail_find,toy_search"}, {"toy_search"}),
    ],
)
async def test_the_filter_leaves_exactly_these(env, expected):
    assert await listed(env) == expected


async def test_essential_keeps_only_essential_tools():
    tools = await listed({"DAVENPORT_ALLOW_TOOLS": "essential"})
    assert "toy_search" in tools
    assert not tools & {*READS, "status"}


async def test_a_providers_filter_covers_cores_tools_only_in_its_own_server():
    assert {"probe_echo", "toy_search", "status"} <= await listed({"PROBE_ALLOW_TOOLS": "echo"})
    assert await listed({"PROBE_ALLOW_TOOLS": "probe_echo"}, alone="probe") == {"echo"}


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"PROBE_ALLOW_TOOLS": "probe_ecko"}, r"PROBE_ALLOW_TOOLS.*probe_ecko.*probe_echo"),
        ({"DAVENPORT_DENY_TOOLS": "*_echo"}, "at the end"),
        ({"DAVENPORT_DENY_TOOLS": "essential"}, "only DAVENPORT_ALLOW_TOOLS"),
        ({"DAVENPORT_DENY_TOOLS": "*"}, "leave no tool"),
        ({"PROBE_ALLOW_TOOLS": "nothing", "DAVENPORT_READ_ONLY": "1"}, "which writes"),
        ({"DAVENPORT_READ_ONLY": "ture"}, "DAVENPORT_READ_ONLY must be true or false"),
    ],
)
async def test_a_mistake_stops_start_up(env, cause):
    with pytest.raises(ConfigError, match=cause):
        await listed(env)
