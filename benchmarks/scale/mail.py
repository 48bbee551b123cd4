"""Mail at scale, on Dovecot over loopback: `python -m benchmarks.scale.mail [--messages N]`.

Prints JSON. The mail is generated: about 1.3 KB of Zipf-distributed words each, one in five also
as HTML, one in twenty with a file. Both first answers are a new process's, with no mirror; at the
earlier one Dovecot has never opened the folder either.
"""

import argparse
import asyncio
import json
import os
import random
import secrets
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import accumulate
from pathlib import Path

from tests.servers.dovecot import Dovecot
from tests.support.client import command, connect

LETTERS = "eeeeeeetttttaaaaooooiiiinnnnsssshhhrrrddllccuummwffggyppbvkjxqz"
REPEATS = 15

_random = random.Random(1)
WORDS = ["".join(_random.choices(LETTERS, k=_random.randint(3, 9))) for _ in range(30_000)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))

QUESTIONS = {
    "newest": {},
    "inbox unread": {"folder": "inbox", "unread": True},
    "one month": {"since": "2024-03-01", "before": "2024-04-01"},
    "sender": {"from": "person77@"},
    "subject word": {"subject": WORDS[200]},
    "rare word": {"text": WORDS[20_001]},
    "word in 2% of mail": {"text": next(word for word in WORDS[800:] if len(word) > 6)},
    "word in 15% of mail": {"text": next(word for word in WORDS[100:] if len(word) > 6)},
    "word in nearly all mail": {"text": WORDS[0]},
    "two Chinese characters": {"text": "东京"},
}


def generate(count: int) -> Iterator[bytes]:
    start = datetime(2017, 1, 1, tzinfo=UTC)
    for number in range(count):
        words = _random.choices(WORDS, cum_weights=_ZIPF, k=_random.randint(40, 340))
        text = "\r\n".join(" ".join(words[n : n + 11]) for n in range(5, len(words), 11))
        text += " 在东京见" * (number % 1000 == 0)
        part = f"Content-Type: text/plain; charset=utf-8\r\n\r\n{text}\r\n"
        if number % 5 == 0:
            html = "".join(f'<p style="margin:0">{line}</p>\r\n' for line in text.split("\r\n"))
            html = f"Content-Type: text/html; charset=utf-8\r\n\r\n{html}"
            part = _multipart("alternative", part, html)
        if number % 20 == 1:
            file = f"Content-Type: application/pdf; name={words[0]}.pdf\r\n\r\n{'A' * 900}\r\n"
            part = _multipart("mixed", part, file)
        person = int(_random.paretovariate(0.4)) % 3000
        yield (
            f"From: Person {person} <person{person}@example.org>\r\nTo: sam@example.test\r\n"
            f"Subject: {' '.join(words[:5])}\r\nMIME-Version: 1.0\r\n"
            f"Date: {format_datetime(start + timedelta(days=3650 * number / count))}\r\n"
            f"Message-ID: <{_random.getrandbits(96):x}@example.org>\r\n{part}"
        ).encode()


def _multipart(kind: str, *parts: str) -> str:
    inner = "".join(f"--{kind}\r\n{part}" for part in parts)
    return f"Content-Type: multipart/{kind}; boundary={kind}\r\n\r\n{inner}--{kind}--\r\n"


async def first_answer(env: dict[str, str]) -> dict[str, object]:
    async with connect(env | {"DAVENPORT_MIRROR": "memory"}, stdio=True) as davenport:
        await davenport.tools()
        start = time.perf_counter()
        found = await davenport.call("mail_find")
        seconds = time.perf_counter() - start
    return {"seconds": round(seconds, 2), "count": found["count"], "complete": found["complete"]}


def fill(env: dict[str, str], count: int) -> dict[str, object]:
    start = time.perf_counter()
    process = subprocess.Popen([command(), "sync"], env=os.environ | env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    assert status == 0
    files = Path(env["DAVENPORT_HOME"]).rglob("*.db")
    return {
        "per_second": round(count / seconds),
        "per_cpu_second": round(count / (usage.ru_utime + usage.ru_stime)),
        "peak_mb": usage.ru_maxrss >> 10,
        "mirror_mb": sum(file.stat().st_size for file in files) >> 20,
    }


async def warm_finds(env: dict[str, str]) -> dict[str, object]:
    """Medians. The CPU time is this process's, so it includes the MCP client."""
    figures = {}
    async with connect(env) as davenport:
        for name, arguments in QUESTIONS.items():
            wall, cpu = [], []
            for _ in range(REPEATS):
                started = time.perf_counter(), time.process_time()
                found = await davenport.call("mail_find", **arguments)
                wall.append(time.perf_counter() - started[0])
                cpu.append(time.process_time() - started[1])
                assert found["complete"]
            figures[name] = {
                "ms": round(statistics.median(wall) * 1000, 1),
                "cpu_ms": round(statistics.median(cpu) * 1000, 1),
                "hits": found["total"],
            }
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=200_000)
    count = parser.parse_args().messages
    with Dovecot() as server, server.account() as account, tempfile.TemporaryDirectory() as home:
        account.seed(generate(count))
        env = account.env | {"DAVENPORT_HOME": home, "DAVENPORT_KEY": secrets.token_hex()}
        env["DAVENPORT_DENY_TOOLS"] = "mail_recall"  # Its index has a benchmark of its own.
        figures = {
            "messages": count,
            "first_answer_new_server": asyncio.run(first_answer(env)),
            "first_answer": asyncio.run(first_answer(env)),
            "fill": fill(env, count),
            "warm_find": asyncio.run(warm_finds(env)),
        }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
