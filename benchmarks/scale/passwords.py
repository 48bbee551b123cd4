"""A large vault, on the stand-in over loopback: `python -m benchmarks.scale.passwords`.

Prints JSON, for a plain and an encrypted vault. `wall_ms` is over stdio and includes the
stand-in's time, which says nothing about a real Nextcloud's. `own_cpu_ms` is the CPU time of the
event loop's thread with Davenport and its MCP client in this process, so it leaves the stand-in
out. Warm figures are medians.
"""

import argparse
import asyncio
import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable

from davenport_demo.vault import VaultServer, VaultUser
from tests.support.client import Session, connect

REPEATS = 25
QUESTIONS = {
    "search, one match": ("passwords_search", {"query": "user77@"}),
    "search, all match": ("passwords_search", {"query": "example"}),
    "list": ("passwords_list", {}),
}


def seed(user: VaultUser, count: int) -> list[str]:
    chance = random.Random(1)
    folders = [user.add_folder(f"Folder {number}") for number in range(40)]
    tags = [user.add_tag(f"Tag {number}") for number in range(20)]
    names = ("".join(chance.choices("abcdefghiklmnoprstu", k=9)) for _ in range(count))
    return [
        user.add_password(
            name.title(),
            chance.randbytes(12).hex(),
            username=f"user{number}@example.org",
            url=f"https://{name}.example/login",
            notes="A note of ordinary length. " * chance.randrange(4),
            folder=chance.choice(folders),
            tags=chance.sample(tags, chance.randrange(3)),
        )
        for number, name in enumerate(names)
    ]


async def measure(
    davenport: Session, clock: Callable[[], float], change: Callable[[], None]
) -> dict[str, float]:
    async def timed(tool: str, arguments: dict[str, str]) -> float:
        started = clock()
        result = await davenport.call(tool, **arguments)
        elapsed = (clock() - started) * 1000
        assert result["count"] and result.get("complete", True)
        return elapsed

    search = QUESTIONS["search, one match"]
    figures = {"first search": await timed(*search)}
    for name, question in QUESTIONS.items():
        figures[name] = statistics.median([await timed(*question) for _ in range(REPEATS)])
    after_change = []
    for _ in range(REPEATS):
        change()
        after_change.append(await timed(*search))
    figures["search after one change"] = statistics.median(after_change)
    return {name: round(figure, 1) for name, figure in figures.items()}


async def run(count: int, passphrase: str | None) -> dict[str, dict[str, float]]:
    with VaultServer() as server, tempfile.TemporaryDirectory() as home:
        user = server.add_user("sam", passphrase)
        ids = seed(user, count)
        env = server.environment(user) | {"DAVENPORT_HOME": home, "DAVENPORT_KEY": "k" * 32}

        def change() -> None:
            user.edit(ids[0], favorite=True)

        async with connect(env, stdio=True) as davenport:
            wall = await measure(davenport, time.perf_counter, change)
        async with connect(env) as davenport:
            own = await measure(davenport, time.thread_time, change)
    del own["first search"]  # Most of that is done in other threads.
    return {"wall_ms": wall, "own_cpu_ms": own}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=5000)
    count = parser.parse_args().entries
    kinds = {"plain": None, "encrypted": "a benchmark's passphrase"}
    figures = {kind: asyncio.run(run(count, passphrase)) for kind, passphrase in kinds.items()}
    print(json.dumps({"entries": count, **figures}, indent=2))


if __name__ == "__main__":
    main()
