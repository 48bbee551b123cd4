"""Davenport and the peers, side by side. They take turns, so that any load hits all alike."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import cache
from itertools import count
from statistics import median

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchmarks import jobs
from benchmarks.contenders import US
from benchmarks.session import resident_megabytes
from tests.support.client import command

_FIGURES = ("ms", "own_ms", "cpu_ms", "round_trips", "kilobytes")
_STARTS = 9
# A job stops repeating once it has had this long and three turns.
_JOB_SECONDS = 12
_LEAST_TURNS = 3


def race(stage, seats, repeats, first_repeats):
    """Every figure, as plain data."""
    ours = seats[US]
    note("filling the mirror")
    subprocess.run([command(), "sync"], env=ours.env(ours.home), check=True, capture_output=True)
    with ours.start() as davenport:
        reads = jobs.reads(stage.world, davenport)
        writes = jobs.writes(stage, davenport)
        # Only the first write ever loads Alembic, to make the state database.
        davenport.call("mail_stage_attachment", {"name": "first.txt", "content": "A first write."})
    results = {"start": _starts(ours)}
    results["first"] = {job.name: _first_calls(stage, seats, job, first_repeats) for job in reads}
    with ExitStack() as stack:
        sessions = {name: stack.enter_context(seat.start()) for name, seat in seats.items()}
        results["reads"] = {job.name: _warm(seats, sessions, job, repeats) for job in reads}
        results["changed"] = {}
        for change, probe in jobs.reads_after_a_change(stage):
            results["changed"][probe.name] = fresh = _after(change, seats, sessions, probe)
            for job in (job for job in reads if job.service == probe.service):
                for name, figures in results["reads"][job.name].items():
                    figures["stale"] = fresh[name]["cached"]
        results["writes"] = {job.name: _warm(seats, sessions, job, repeats) for job in writes}
        assert sessions[US].call("passwords_search", {"query": "user7@"}).data["count"] == 1
        results["servers"] = {name: _footprint(session) for name, session in sessions.items()}
    with ours.start(DAVENPORT_ALLOW_TOOLS="essential") as essential:
        results["essential"] = _footprint(essential)
    return results


def note(doing):
    print(f"{time.strftime('%X')} {doing}", file=sys.stderr, flush=True)


def _warm(seats, sessions, job, repeats):
    """The first turn warms up, and is checked but not timed."""
    note(job.name)
    names = list(job.calls(0))
    tried = {name: [] for name in names}
    numbers, began = count(), time.monotonic()
    for turn in range(repeats + 1):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            tried[name].append(_try(seats[name], sessions[name], job, next(numbers)))
        if turn >= _LEAST_TURNS and time.monotonic() - began > _JOB_SECONDS:
            break
    return {name: _summary(job, name, tries, skip=1) for name, tries in tried.items()}


def _first_calls(stage, seats, job, repeats):
    """In a new process, straight after `tools/list`. Davenport also starts with no mirror."""
    note(f"first call: {job.name}")
    entries = {name: seats[name] for name in job.calls(0)} | {"empty": seats[US]}
    tried = {entry: [] for entry in entries}
    for _ in range(repeats):
        for entry, seat in entries.items():
            with seat.start(stage.new_home() if entry == "empty" else None) as session:
                tried[entry].append(_try(seat, session, job, 0))
            stage.dav.server.wait_until_idle()
    return {entry: _summary(job, entry, tries) for entry, tries in tried.items()}


def _try(seat, session, job, number):
    sample = seat.time(session, *job.calls(number)[seat.name])
    return sample, not sample.answer.failed and job.is_right(sample.answer.text, number)


def _summary(job, name, tries, skip=0):
    samples = [sample for sample, _ in tries[skip:]]
    wrong = [sample.answer.text for sample, right in tries if not right]
    if wrong:
        note(f"{name} is wrong on {job.name}: {wrong[0][:300]!r}")
    return {
        **{figure: median(getattr(each, figure) for each in samples) for figure in _FIGURES},
        "tokens": median(tokens(sample.answer.text) for sample in samples),
        "samples": len(samples),
        "right": not wrong,
        "complete": all(sample.answer.data.get("complete", True) for sample in samples),
    }


def _after(change, seats, sessions, job):
    """Each timed call follows a change of its own, and that follows a call.

    Whoever misses the change at a second try too is answering from an unchecked cache.
    """
    note(job.name)
    tried, cached = {name: [] for name in job.calls(0)}, set()
    for number, name in enumerate([*tried] * _LEAST_TURNS):
        _try(seats[name], sessions[name], job, number)
        change(number)
        sample, right = _try(seats[name], sessions[name], job, number)
        tried[name].append((sample, right))
        if not (right or _try(seats[name], sessions[name], job, number)[1]):
            cached.add(name)
    return {name: _summary(job, name, tried[name]) | {"cached": name in cached} for name in tried}


def _starts(seat):
    note("start-up")
    ours, bare = [], []
    importing = [sys.executable, "-c", "import mcp.server; print(flush=True)"]
    for _ in range(_STARTS):
        with seat.start() as session:
            ours.append(session.start_seconds)
        began = time.perf_counter()
        with subprocess.Popen(importing, stdout=subprocess.PIPE, env=seat.env(seat.home)) as python:
            python.stdout.readline()
            bare.append(time.perf_counter() - began)
    return {"ms": 1000 * median(ours), "bare_ms": 1000 * median(bare)}


def _footprint(session):
    shown = ("name", "description", "inputSchema")
    definitions = [{key: tool[key] for key in shown} for tool in session.tools]
    return {
        "tools": len(definitions),
        "tokens": tokens(json.dumps(definitions, separators=(",", ":"), ensure_ascii=False)),
        "start_ms": 1000 * session.start_seconds,
        "megabytes": resident_megabytes(session.process.pid),
    }


def tokens(text):
    return len(_gpt2().encode(text).ids)


@cache
def _gpt2():
    return Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json")).compile()
