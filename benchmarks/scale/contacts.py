"""What contacts cost at scale: `python -m benchmarks.scale.contacts [CARDS]`.

Invented cards are served by Xandikos, in a process of its own. A figure is this process's CPU time
for one whole call on a warm, encrypted mirror. So it leaves out the server and the network, and
takes in the MCP client, the check and the result's sanitizing.
"""

import argparse
import random
import secrets
import subprocess
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path
from statistics import median

import anyio

from tests.contacts.cards import card
from tests.servers.xandikos import Xandikos
from tests.support.client import connect

REPEATS = 11
SEARCH_BUDGET_MS = 20

_SYLLABLES = [
    *("an", "be", "ca", "dor", "el", "fi", "gus", "ha", "in", "jo", "ka", "lin"),
    *("mar", "no", "ol", "pe", "ri", "sa", "tü", "ul", "ve", "win", "ya", "zo"),
]
_PLANTED = [
    card("Jürgen Müller", "TEL:+49 30 1234567", "EMAIL:jm@nordlicht.example", "ORG:Nordlicht"),
    card("田中 太郎"),
]
SEARCHES = {
    "a whole name": "Jürgen Müller",
    "an umlaut spelled out": "mueller",
    "a typo": "Jurgen Mulelr",
    "a phone number": "030 123 4567",
    "an address": "jm@nordlicht.example",
    "CJK": "田中太郎",
    "nothing": "Qxzzy Wvvvk",
    "a common prefix": "mar",
    "one letter": "a",
    "a common area code": "+49 170",
    "a word in every card": "example",
    "three terms in every card": "example gmbh 017",
    "two typos in every card": "exampel gmhb",
}


def invented_cards(count):
    chance = random.Random(1)

    def words(how_many, syllables):
        made = ("".join(chance.choices(_SYLLABLES, k=syllables)) for _ in range(how_many))
        return [word.title() for word in made]

    given_names, family_names, companies = words(600, 2), words(8000, 3), words(1500, 3)
    for number in range(count - len(_PLANTED)):
        given, family, company = map(chance.choice, (given_names, family_names, companies))
        yield card(
            f"{given} {family}",
            f"ORG:{company} GmbH",
            f"EMAIL;TYPE=WORK:{given}.{family}@{company}.example".replace("ü", "ue"),
            f"TEL;TYPE=CELL:+49 17{chance.randrange(10)} {chance.randrange(10**6, 10**7)}",
            f"ADR;TYPE=HOME:;;{family}weg {chance.randint(1, 99)};Berlin;;10115;Germany",
            f"BDAY:{date(1940, 1, 1) + timedelta(chance.randrange(27_000))}",
            f"NOTE:Met at {chance.choice(companies)} in {chance.randint(2000, 2026)}",
            uid=f"card-{number}",
        )
    yield from _PLANTED


def seed(server, count):
    """Xandikos keeps a book in git. One commit takes seconds, where a PUT for each takes hours."""
    folder = server.folder / "data/user/contacts/contacts"
    for number, data in enumerate(invented_cards(count)):
        (folder / f"{number}.vcf").write_bytes(data)
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org"]
    subprocess.run([*git, "add", "."], cwd=folder, check=True)
    subprocess.run([*git, "-c", "gc.auto=0", "commit", "-qm", "Seed"], cwd=folder, check=True)


async def measure(davenport, label, tool, **arguments):
    costs = []
    for _ in range(REPEATS):
        began = time.process_time()
        result = await davenport.call(tool, **arguments)
        costs.append(1000 * (time.process_time() - began))
    assert result.get("complete", True), result["gaps"]
    shown = f"{result.get('count', '')} of {result['total']}" if "total" in result else ""
    print(f"{label:34}{median(costs):7.1f} ms   {shown}")
    return median(costs)


async def run(account, home):
    env = {name: value for name, value in account.env.items() if name.startswith("CARDDAV_")}
    env |= {"DAVENPORT_HOME": home, "DAVENPORT_KEY": secrets.token_urlsafe(32)}
    async with connect(env) as davenport:
        began = time.process_time()
        while not (first := await davenport.call("contacts_list")).get("complete", True):
            await anyio.sleep(1)
        size = sum(file.stat().st_size for file in Path(home).rglob("*.db*"))
        print(f"first fill: {time.process_time() - began:.1f} s of CPU, {size / 1e6:.0f} MB")
        searches = [
            await measure(davenport, f"search: {label}", "contacts_search", query=query)
            for label, query in SEARCHES.items()
        ]
        await measure(davenport, "get", "contacts_get", id=first["contacts"][0]["id"])
        for tool in ("list", "list_books", "birthdays", "find_duplicates"):
            await measure(davenport, tool, f"contacts_{tool}")
    print(f"slowest search: {max(searches):.1f} ms (budget {SEARCH_BUDGET_MS} ms)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cards", type=int, nargs="?", default=20_000)
    count = parser.parse_args().cards
    with Xandikos() as server, server.account() as account, tempfile.TemporaryDirectory() as home:
        seed(server, count)
        anyio.run(run, account, home)


if __name__ == "__main__":
    main()
