"""Measure Davenport on real servers over loopback. Needs Linux, root and Dovecot."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.chart import chart
from benchmarks.contenders import install_peers, seated
from benchmarks.race import note, race
from benchmarks.report import all_right, report
from benchmarks.stage import staged
from benchmarks.wide import CHANNELS, WORLDS, survey
from benchmarks.wide_report import failures, wide_report
from benchmarks.world import SIZES
from tests.servers.base import Unavailable


def peers(options):
    """Race the three peers through a 40 ms proxy, and print the figures against the targets."""
    with tempfile.TemporaryDirectory() as throwaway:
        installed = (options.peers or Path(throwaway)).absolute()
        note("installing the peers")
        install_peers(installed)
        note("seeding the servers")
        with staged(SIZES["standard"]) as stage, seated(stage, installed) as seats:
            stage.seed()
            results = race(stage, seats, options.repeats, options.first_repeats)
    if options.json:
        options.json.write_text(json.dumps(results, indent=1))
    if options.chart:
        options.chart.write_text(chart(results))
    print(report(results))
    return all_right(results)


def wide(options):
    """Time every tool over stdio, HTTP and `davenport call`, on accounts of several sizes."""
    results = {world: survey(world, options.channels) for world in options.worlds}
    if options.json:
        options.json.write_text(json.dumps(results, indent=1))
    print(wide_report(results))
    return not failures(results)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    modes = parser.add_subparsers(required=True)
    racing = modes.add_parser("peers", help=peers.__doc__)
    racing.set_defaults(run=peers)
    racing.add_argument("--peers", type=Path, help="keep the peers in this folder, for next time")
    racing.add_argument("--repeats", type=int, default=15, help="of each warm call")
    racing.add_argument("--first-repeats", type=int, default=3, help="of each first call")
    racing.add_argument("--chart", type=Path, help="write an SVG here")
    widening = modes.add_parser("wide", help=wide.__doc__)
    widening.set_defaults(run=wide)
    widening.add_argument("--worlds", nargs="+", choices=WORLDS, default=WORLDS)
    widening.add_argument("--channels", nargs="+", choices=CHANNELS, default=CHANNELS)
    for mode in (racing, widening):
        mode.add_argument("--json", type=Path, help="write every figure here")
    options = parser.parse_args()
    try:
        sys.exit(0 if options.run(options) else "Davenport gave a wrong answer.")
    except Unavailable as lack:
        sys.exit(f"The benchmark {lack}.")


if __name__ == "__main__":
    main()
