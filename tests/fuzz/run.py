"""Fuzz one target with atheris: `python -m tests.fuzz.run imap FOLDER -max_total_time=600`.

FOLDER keeps the corpus between runs, and the shortest input for each place that failed: the run
goes on after a failure. Once it is mended, copy the input to tests/fuzz/findings/<target>/.
"""

import signal
import sys
import traceback
from pathlib import Path

import atheris

from tests.fuzz import targets

PACKAGES = ["davenport", *(f"davenport_{each}" for each in ("dav", "contacts", "calendar", "mail"))]
CPU_SECONDS = 5
"""For one input, instrumented. The clock would also count what else the machine is doing."""


class TooSlow(BaseException):
    pass


def interrupt(*_):
    raise TooSlow


def keep(findings, error, data):
    frames = traceback.extract_tb(error.__traceback__)
    last = [frame for frame in frames if "davenport" in frame.filename or "fuzz" in frame.filename]
    place = f"{Path(last[-1].filename).stem}-{last[-1].lineno}"
    path = findings / f"{type(error).__name__}-{len(frames) if type(error) is TooSlow else place}"
    if not path.exists() or len(data) < path.stat().st_size:
        path.write_bytes(data)


def main(name, folder, *options):
    with atheris.instrument_imports(include=PACKAGES):
        target = targets.load(name)
        for seed in target.SEEDS:  # Some modules load on first use.
            target.check(seed)

    corpus, findings, words = (Path(folder, name, each) for each in ("corpus", "findings", "words"))
    corpus.mkdir(parents=True, exist_ok=True)
    findings.mkdir(exist_ok=True)
    for number, seed in enumerate(target.SEEDS):
        (corpus / f"seed-{number}").write_bytes(seed)
    words.write_text(
        "".join('"\\x' + word.hex(" ").replace(" ", "\\x") + '"\n' for word in target.WORDS)
    )

    def check(data):
        signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
        try:
            target.check(data)
        except (Exception, TooSlow) as error:
            keep(findings, error, data)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    signal.signal(signal.SIGVTALRM, interrupt)
    defaults = [f"-dict={words}", f"-artifact_prefix={findings}/", "-print_final_stats=1"]
    atheris.Setup([name, str(corpus), "-max_len=4096", *defaults, *options], check)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
