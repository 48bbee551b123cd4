"""Recall at scale, on Dovecot over loopback: `python -m benchmarks.scale.recall [--messages N]`.

Prints JSON. The mail and the queries are those of DAVENPORT_TEST_DATA, the mail repeated. All is
timed over stdio, from a filled mirror with no recall index, while the model goes on reading.
`recall_own` leaves out the wait for Dovecot, which every call has: a large folder's status is slow.
"""

import argparse
import asyncio
import json
import os
import secrets
import statistics
import subprocess
import tempfile
import time
from collections.abc import Awaitable
from itertools import cycle, islice
from pathlib import Path

from benchmarks.wire import Wire
from tests.mail.recall_corpus import as_message, read_corpus
from tests.servers.dovecot import Dovecot
from tests.support.client import command, connect

PATIENCE_SECONDS = 300
ROUGH_SECONDS = 60
"""After the words are indexed, by when every message also has a rough vector."""


async def timed(call: Awaitable[object]) -> float:
    start = time.perf_counter()
    await call
    return (time.perf_counter() - start) * 1000


def spread(milliseconds: list[float]) -> dict[str, float]:
    median, p95 = statistics.median(milliseconds), statistics.quantiles(milliseconds, n=20)[-1]
    return {"median_ms": round(median, 1), "p95_ms": round(p95, 1)}


async def measure(env: dict[str, str], wire: Wire, queries: list[str]) -> dict[str, object]:
    async with connect(env | wire.env, stdio=True) as davenport:
        idle = [await timed(davenport.call("mail_find")) for _ in range(40)]
        start, busy = time.perf_counter(), []
        while "gaps" in await davenport.call("mail_recall", query=queries[0]):
            assert time.perf_counter() - start < PATIENCE_SECONDS
        usable = time.perf_counter() - start
        while time.perf_counter() - start < usable + ROUGH_SECONDS:
            busy.append(await timed(davenport.call("mail_find")))
            await asyncio.sleep(0.25)
        assert "by meaning" in (await davenport.call("mail_recall", query=queries[0]))["ranking"]
        recalls, own = [], []
        for query in queries:
            wire.reset()
            recalls.append(await timed(davenport.call("mail_recall", query=query)))
            own.append(recalls[-1] - 1000 * wire.waited)
    return {
        "usable_after_seconds": round(usable, 1),
        "recall": spread(recalls),
        "recall_own": spread(own),
        "find_before": spread(idle),
        "find_while_indexing": spread(busy),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=100_000)
    count = parser.parse_args().messages
    mail, queries = read_corpus(Path(os.environ["DAVENPORT_TEST_DATA"]))
    with Dovecot() as server, server.account() as account, tempfile.TemporaryDirectory() as home:
        account.seed(map(as_message, islice(cycle(mail), count)))
        env = account.env | {"DAVENPORT_HOME": home, "DAVENPORT_KEY": secrets.token_hex()}
        with Wire(account.port, env_at=account.env_at) as wire:
            only = os.environ | env | wire.env | {"DAVENPORT_DENY_TOOLS": "mail_recall"}
            subprocess.run([command(), "sync"], env=only, stdout=subprocess.DEVNULL, check=True)
            figures = asyncio.run(measure(env, wire, [query["query"] for query in queries]))
    print(json.dumps({"messages": count, **figures}, indent=2))


if __name__ == "__main__":
    main()
