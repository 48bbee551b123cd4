"""What a calendar costs at scale: `python -m benchmarks.scale.calendar_ [EVENTS]`.

Invented events are served by Xandikos, in a process of its own. They spread over eight years back
and two ahead. One in ten repeats, and half of those never end, so a week is far fuller than
anyone's. A figure is this process's CPU time for one whole call on a warm, encrypted mirror. So it
leaves out the server and the network, and takes in the MCP client, the check and the sanitizing.
"""

import argparse
import random
import secrets
import subprocess
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import anyio

from tests.calendar.objects import entry, event, meeting
from tests.servers.xandikos import Xandikos
from tests.support.client import connect
from tests.support.syncing import sync

REPEATS = 11
BUDGET_MS = 25
ME = "me@example.org"
TODAY = datetime.now(UTC).date()

_KINDS = ["Review", "Call", "Lunch", "Workshop", "Planning", "Interview", "Dentist", "Training"]
_SYLLABLES = ["an", "be", "ca", "dor", "el", "fi", "gus", "ha", "jo", "lin", "mar", "no", "tü"]
_RULES = ["WEEKLY"] * 5 + [
    "WEEKLY;INTERVAL=2",
    "WEEKLY;BYDAY=MO,WE,FR",
    "MONTHLY",
    "YEARLY",
    "DAILY",
]


def invented_events(count):
    chance = random.Random(1)
    topics = ["".join(chance.choices(_SYLLABLES, k=3)).title() for _ in range(2000)]
    topics[0] = "Nordlicht"
    people = [f"person{number}@example.org" for number in range(500)]
    for number in range(count - 1):
        day = TODAY + timedelta(days=chance.randint(-8 * 365, 2 * 365))
        lines = [f"DESCRIPTION:Notes on {' and '.join(chance.choices(topics, k=12))}"]
        if number % 10 == 0:
            ending = f";COUNT={chance.randint(3, 60)}" if number % 20 else ""
            lines.append(f"RRULE:FREQ={chance.choice(_RULES)}{ending}")
        if number % 3 == 0:
            lines += meeting(
                chance.choice(people), ME, *chance.sample(people, 3), answer="ACCEPTED"
            )
        summary = f"{chance.choice(_KINDS)} {chance.choice(topics)}"
        if chance.random() < 0.05:
            all_day = f"DTSTART;VALUE=DATE:{day:%Y%m%d}", "TRANSP:TRANSPARENT"
            yield entry("VEVENT", f"SUMMARY:{summary}", *all_day, *lines)
        else:
            start = f"{day:%Y%m%d}T{chance.choice([8, 9, 10, 11, 14, 15, 18]):02}0000"
            yield event(summary, start, None, f"LOCATION:Room {chance.randrange(40)}", *lines)
    yield event("Passport renewal", "20210301T090000")


def seed(server, count):
    """Xandikos keeps a calendar in git. One commit takes seconds, where a PUT each takes hours."""
    folder = server.folder / "data/user/calendars/calendar"
    for number, data in enumerate(invented_events(count)):
        (folder / f"{number}.ics").write_bytes(data)
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org"]
    subprocess.run([*git, "add", "."], cwd=folder, check=True)
    subprocess.run([*git, "-c", "gc.auto=0", "commit", "-qm", "Seed"], cwd=folder, check=True)


def week(days_ahead):
    start = TODAY + timedelta(days=days_ahead)
    return {"start": start.isoformat(), "end": (start + timedelta(days=7)).isoformat()}


BUDGETED = {
    "next week": ("calendar_list_events", week(7)),
    "a week a year ago": ("calendar_list_events", week(-365)),
    "search: one event": ("calendar_search", {"query": "passport renewal"}),
    "search: a topic": ("calendar_search", {"query": "nordlicht"}),
    "search: an attendee": ("calendar_search", {"attendee": "person123@example.org"}),
    "search: a word in 1 of 8": ("calendar_search", {"query": "workshop"}),
    "free slots in a week": ("calendar_find_free_slots", week(7) | {"duration_minutes": 60}),
}
OTHERS = {
    "search: a word in every event": ("calendar_search", {"query": "notes"}),
    "search: two letters": ("calendar_search", {"query": "zq"}),
    "briefing": ("briefing", {}),
    "a week five years ago": ("calendar_list_events", week(-5 * 365)),
}


async def measure(davenport, label, tool, arguments):
    costs = []
    for _ in range(REPEATS):
        began = time.process_time()
        result = await davenport.call(tool, **arguments)
        costs.append(1000 * (time.process_time() - began))
    assert result.get("complete", True), result["gaps"]
    shown = f"{result['count']} of {result['total']}" if "total" in result else ""
    print(f"{label:32}{median(costs):7.1f} ms   {shown}", flush=True)
    return median(costs)


def settings(account, home):
    env = {name: value for name, value in account.env.items() if name.startswith("CALDAV_")}
    person = {"DAVENPORT_EMAIL": ME, "DAVENPORT_TIMEZONE": "Europe/Berlin"}
    return env | person | {"DAVENPORT_HOME": home, "DAVENPORT_KEY": secrets.token_urlsafe(32)}


async def fill(env):
    began = time.process_time()
    await sync(env)
    size = sum(file.stat().st_size for file in Path(env["DAVENPORT_HOME"]).rglob("*.db*"))
    print(f"first fill: {time.process_time() - began:.1f} s of CPU, {size / 1e6:.0f} MB")


async def run(env):
    async with connect(env) as davenport:
        costs = [await measure(davenport, label, *call) for label, call in BUDGETED.items()]
        print(f"slowest: {max(costs):.1f} ms (budget {BUDGET_MS} ms)\n")
        for label, call in OTHERS.items():
            await measure(davenport, label, *call)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=int, nargs="?", default=30_000)
    count = parser.parse_args().events
    with Xandikos() as server, server.account() as account, tempfile.TemporaryDirectory() as home:
        seed(server, count)
        env = settings(account, home)
        anyio.run(fill, env)
        anyio.run(run, env)


if __name__ == "__main__":
    main()
