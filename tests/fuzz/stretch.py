"""Look for work that grows faster than its input: `python -m tests.fuzz.stretch FOLDER SECONDS`.

A fuzzer's inputs are too short to show that. This repeats pieces of the corpora that `run` left in
FOLDER, and keeps each input that takes over a second of CPU among that target's findings.
"""

import random
import signal
import sys
import time
from collections import Counter
from pathlib import Path

from tests.fuzz import targets

SIZE = 60_000


class TooSlow(BaseException):
    pass


def interrupt(*_):
    raise TooSlow


def stretched(data, words):
    at = random.randrange(len(data) + 1)
    spliced = b"".join(random.choices([*words, b" "], k=random.randint(1, 3)))
    piece = random.choice([data[at : at + random.choice([1, 2, 4, 12, 60])], spliced]) or b" "
    return data[:at] + piece * (SIZE // len(piece)) + data[at:]


def main(folder, seconds):
    signal.signal(signal.SIGVTALRM, interrupt)
    runs, deadline = Counter(), time.monotonic() + float(seconds)
    corpora = {name: list(Path(folder, name).glob("corpus/*")) for name in targets.NAMES}
    while time.monotonic() < deadline:
        target = targets.load(name := random.choice(targets.NAMES))
        paths = corpora[name]
        start = random.choice(paths).read_bytes() if paths else random.choice(target.SEEDS)
        data = stretched(start, target.WORDS)
        runs[name] += 1
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, 1)
            target.check(data)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        except (Exception, TooSlow) as error:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            (findings := Path(folder, name, "findings")).mkdir(parents=True, exist_ok=True)
            (findings / f"stretched-{type(error).__name__}-{runs[name]}").write_bytes(data)
    print(dict(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
