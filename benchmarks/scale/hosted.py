"""One hosted process under load, over loopback: `python -m benchmarks.scale.hosted`.

Prints JSON; Linux only. 200 people sign in through OAuth, and each calls every service once. Then
50 of them work: first at one call a second each, then each as fast as answers come. One call in ten
is a write. Dovecot, Radicale and the load share the machine with Davenport, so `cpu_ms_per_call`,
which is Davenport's alone, is the figure to compare.
"""

import argparse
import asyncio
import json
import os
import random
import re
import statistics
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.hosted.deployments import Replica, operator_settings
from tests.hosted.samples import card
from tests.hosted.visitors import Browser
from tests.mail.messages import day, quick
from tests.servers.base import DOMAIN
from tests.servers.dovecot import Dovecot, DovecotAccount
from tests.servers.postgres import Postgres
from tests.servers.radicale import Radicale

MESSAGES, CARDS, EVENTS = 300, 30, 10
"""For each active person. The others have empty accounts."""
VERSION = "2026-07-28"
_META = {
    "io.modelcontextprotocol/protocolVersion": VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
}


@dataclass
class Tally:
    seconds: list[float] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)


@dataclass
class Assistant:
    """Bare JSON-RPC, since the SDK's client would take as much CPU as the server."""

    http: Browser
    headers: dict[str, str]
    message: str = ""

    async def call(self, tally: Tally, tool: str, **arguments: object) -> dict:
        params = {"name": tool, "arguments": arguments, "_meta": _META}
        headers = self.headers | {
            "Accept": "application/json, text/event-stream",
            "Mcp-Protocol-Version": VERSION,
            "Mcp-Method": "tools/call",
            "Mcp-Name": tool,
        }
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        started = time.perf_counter()
        response = await self.http.post("/mcp", json=request, headers=headers)
        tally.seconds.append(time.perf_counter() - started)
        # A slow answer comes as the last event of a stream.
        answer = json.loads(response.text.rpartition("\ndata: ")[2])
        if (found := answer.get("result", {}).get("structuredContent")) is None:
            tally.errors[f"{tool}: {json.dumps(answer)[:200]}"] += 1
        return found or {}

    async def arrive(self, tally: Tally) -> None:
        found = await self.call(tally, "mail_find", limit=1)
        self.message = next((message["id"] for message in found.get("messages", ())), "")
        await self.call(tally, "contacts_list")
        await self.call(tally, "calendar_list_events")

    async def work(self, tally: Tally, seed: int, seconds: float, pause: float) -> None:
        chance, until = random.Random(seed), time.monotonic() + seconds
        await asyncio.sleep(chance.random() * pause)
        while (started := time.monotonic()) < until:
            tool, arguments = chance.choice(
                [
                    *[("mail_find", {"unread": True, "limit": 20})] * 2,
                    ("mail_find", {"text": f"Note {chance.randrange(MESSAGES)}"}),
                    *[("mail_read", {"ids": [self.message]})] * 2,
                    *[("contacts_search", {"query": f"Person{chance.randrange(CARDS)}"})] * 2,
                    *[("calendar_list_events", {})] * 2,
                    ("mail_mark", {"ids": [self.message], "flagged": chance.random() < 0.5}),
                ]
            )
            await self.call(tally, tool, **arguments)
            await asyncio.sleep(started + pause - time.monotonic())


def event(number: int) -> str:
    start = datetime.now(UTC) + timedelta(hours=7 * (number + 1))
    return (
        "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Davenport//EN\r\nBEGIN:VEVENT\r\n"
        f"UID:{number}\r\nDTSTAMP:20260101T000000Z\r\nDTSTART:{start:%Y%m%dT%H0000Z}\r\n"
        f"DURATION:PT1H\r\nSUMMARY:Meeting {number}\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
    )


def make_person(dovecot: Dovecot, radicale: Radicale, active: bool) -> tuple[str, dict[str, str]]:
    with radicale.account() as dav, DovecotAccount(dovecot, dav.user) as mail:
        if active:
            mail.seed(quick(number, day(number / 10)) for number in range(MESSAGES))
            dav.seed_cards(card(f"Person{number}") for number in range(CARDS))
            dav.seed_events(map(event, range(EVENTS)))
        return dav.user, operator_settings(mail, dav)


def megabytes(pid: int, measure: str = "VmRSS") -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{measure}:\s+(\d+)", status)[0]) >> 10


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def phase(pid: int, tally: Tally, work: list) -> dict:
    started, cpu = time.perf_counter(), cpu_seconds(pid)
    await asyncio.gather(*work)
    calls, percentiles = len(tally.seconds), statistics.quantiles(tally.seconds, n=100)
    return {
        "calls": calls,
        "errors": tally.errors,
        "calls_per_second": round(calls / (time.perf_counter() - started), 1),
        "p50_ms": round(percentiles[49] * 1000),
        "p95_ms": round(percentiles[94] * 1000),
        "cpu_ms_per_call": round((cpu_seconds(pid) - cpu) / calls * 1000, 1),
        "rss_mb": megabytes(pid),
        "load_average": round(os.getloadavg()[0], 1),
    }


async def measure(options: argparse.Namespace) -> dict:
    async with AsyncExitStack() as stack:
        dovecot, radicale = stack.enter_context(Dovecot()), stack.enter_context(Radicale())
        people = [make_person(dovecot, radicale, n < options.active) for n in range(options.people)]
        env = people[0][1] | {"DAVENPORT_ALLOWED_USERS": f"@{DOMAIN}"}
        if options.postgres:
            env["DAVENPORT_DATABASE_URL"] = stack.enter_context(Postgres()).database()
        home = stack.enter_context(tempfile.TemporaryDirectory())
        replica = stack.enter_context(Replica(env, home)).wait_until_serving()
        pid, few = replica.process.pid, asyncio.Semaphore(4)
        report = {**vars(options), "cores": os.cpu_count(), "rss_mb_at_start": megabytes(pid)}

        async def sign_in(address: str) -> Assistant:
            async with few:
                browser = await stack.enter_async_context(Browser(replica.url))
                await browser.sign_in(address)
                return Assistant(browser, (await browser.grant()).headers)

        async def arrive(assistant: Assistant, tally: Tally) -> None:
            async with few:
                await assistant.arrive(tally)

        assistants = await asyncio.gather(*(sign_in(address) for address, _ in people))
        report["rss_mb_all_signed_in"] = megabytes(pid)
        tally = Tally()
        report["first_calls"] = await phase(
            pid, tally, [arrive(a, tally) for a in assistants[::-1]]
        )
        for name, pause in (("paced", 1), ("flat_out", 0)):
            tally, active = Tally(), enumerate(assistants[: options.active])
            work = [assistant.work(tally, n, options.seconds, pause) for n, assistant in active]
            report[name] = await phase(pid, tally, work)
        return report | {"peak_rss_mb": megabytes(pid, "VmHWM"), "log": replica.stop()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=200)
    parser.add_argument("--active", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=20, help="of each of the two phases")
    parser.add_argument("--postgres", action="store_true", help="in place of SQLite")
    print(json.dumps(asyncio.run(measure(parser.parse_args())), indent=2))


if __name__ == "__main__":
    main()
