"""Every tool, over every channel, with no proxy: what is left is Davenport and the server.

The calls are the test suite's, on a few items that are planted among the world's.
"""

import asyncio
import os
import re
import subprocess
import time
from statistics import median, quantiles

from benchmarks.channels import Hosted, Shell
from benchmarks.contenders import davenport_settings
from benchmarks.race import note
from benchmarks.session import Session
from benchmarks.stage import staged
from benchmarks.world import SIZES
from benchmarks.world.agenda import WEEK
from davenport.registry.tool import Kind
from tests.hosted.deployments import operator_settings
from tests.product import world as planting
from tests.support.client import command

WORLDS = (*SIZES, "cyrus")
CHANNELS = ("stdio", "http", "shell")

_READ_REPEATS = {"stdio": 5, "http": 5, "shell": 1}
_PAUSE_SECONDS = {"stdio": 0, "http": 0.05, "shell": 0}
"""Hosted mode rations each person's calls."""
_STALL_SECONDS = 10
_FILL_SECONDS = 1200
# It would overwrite the clipboard of whoever runs this.
_LEFT_OUT = "passwords_copy"
_ENDS_ITS_ITEM = re.compile(r"delete|remove")


def survey(world, channels):
    """The figures of one world, as plain data."""
    note(f"{world}: seeding")
    with staged(SIZES.get(world, SIZES["standard"]), cyrus=world == "cyrus") as stage:
        planted = {channel: _plant(stage, channel) for channel in channels}
        stage.seed()
        home = stage.new_home()
        note(f"{world}: filling the mirror")
        results = {"fill": _fill(_env(stage, home)), "stall": _stall(stage), "tools": {}}
        for channel in channels:
            note(f"{world}: {channel}")
            with _open(stage, home, channel) as davenport:
                _await_mirror(davenport)
                asyncio.run(planted[channel].learn_ids(_Learner(davenport, planted[channel].mark)))
                results["tools"][channel] = _tools(stage, davenport, planted[channel], channel)
    return results


def _plant(stage, channel):
    planted = planting.World(stage.mail, stage.dav, stage.vault, {}, mark=channel.title()).furnish()
    stage.dav.client.rename(planted.books[1], f"{planted.mark} spare")
    return planted


def _env(stage, home):
    own = {"HOME": str(home), "DAVENPORT_CONFIRM": "token"}
    return davenport_settings(stage, home) | stage.mail.env | stage.dav.env | own


def _open(stage, home, channel):
    if channel == "stdio":
        return Session([command(), "serve"], _env(stage, home), home)
    if channel == "shell":
        return Shell(_env(stage, home))
    shared = ("DAVENPORT_CONFIRM", "DAVENPORT_RECALL_MODEL", "DAVENPORT_TIMEZONE")
    env = {name: _env(stage, home)[name] for name in shared}
    return Hosted(operator_settings(stage.mail, stage.dav) | env, stage.new_home(), stage.dav.user)


def _fill(env):
    began = time.perf_counter()
    process = subprocess.Popen(
        [command(), "sync"], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, "davenport sync failed"
    return {"seconds": time.perf_counter() - began, "cpu_seconds": usage.ru_utime + usage.ru_stime}


def _stall(stage):
    """How long a ping waits while a new process fills all three mirrors."""
    waits = []
    with _open(stage, stage.new_home(), "stdio") as davenport:
        davenport.begin("search", {"query": "budget"})
        until = time.monotonic() + _STALL_SECONDS
        while time.monotonic() < until:
            time.sleep(0.01)
            began = time.perf_counter()
            davenport.request("ping", {})
            waits.append(1000 * (time.perf_counter() - began))
    return {"p99_ms": quantiles(waits, n=100, method="inclusive")[-1], "most_ms": max(waits)}


def _await_mirror(davenport):
    until = time.monotonic() + _FILL_SECONDS
    for tool in ("search", "mail_recall"):
        while not davenport.call(tool, {"query": "budget"}).data.get("complete", True):
            assert time.monotonic() < until, "The mirror did not fill"
            time.sleep(2)


class _Learner:
    """What `learn_ids` talks to. It lists everything, which here has to be a search instead."""

    def __init__(self, davenport, mark):
        self._davenport = davenport
        self._narrowed = {
            "contacts_list": ("contacts_search", {"query": mark}),
            "calendar_search": ("calendar_search", {"query": mark}),
            "mail_find": ("mail_find", {"subject": mark}),
        }

    async def call(self, tool, /, **arguments):
        tool, more = self._narrowed.get(tool, (tool, {}))
        answer = self._davenport.call(tool, arguments | more)
        assert not answer.failed, f"{tool}: {answer.text}"
        return answer.data

    confirm = call


def _tools(stage, davenport, planted, channel):
    """Reads come first, on a settled server. A write runs once, so it includes its imports."""
    listed = {tool["name"] for tool in davenport.tools} - {_LEFT_OUT}
    tools = [tool for tool in planting.TOOLS if tool.name in listed]
    tools.sort(key=lambda tool: (tool.kind is not Kind.READ, "move" in tool.name.split("_")))
    monday = stage.world.agenda.monday
    week = {"start": monday.isoformat(), "end": (monday + WEEK).isoformat()}
    instead = {
        "calendar_list_events": week,
        "calendar_find_free_slots": week,
        "contacts_move": {"destination": f"{planted.mark} spare"},
    }
    time.sleep(3)
    figures = {}
    for tool in tools:
        twin = 1 if _ENDS_ITS_ITEM.search(tool.name) else 0
        arguments = planted.arguments(tool, twin) | instead.get(tool.name, {})
        reads = tool.kind is Kind.READ
        repeats = _READ_REPEATS[channel] if reads else 1
        tries = [_time(davenport, tool.name, arguments, channel) for _ in range(repeats)]
        walls, cpus, failures = zip(*tries, strict=True)
        figures[tool.name] = {
            "reads": reads,
            "ms": median(walls),
            "cpu_ms": median(cpus),
            "failure": max(failures),
        }
    return figures


def _time(davenport, tool, arguments, channel):
    time.sleep(_PAUSE_SECONDS[channel])
    cpu, began = davenport.cpu_seconds(), time.perf_counter()
    answer = davenport.call(tool, arguments)
    ms, cpu_ms = 1000 * (time.perf_counter() - began), 1000 * (davenport.cpu_seconds() - cpu)
    done = answer.data.get("status", "done") == "done" and answer.data.get("complete", True)
    return ms, cpu_ms, answer.text[-300:] if answer.failed or not done else ""
