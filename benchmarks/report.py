"""A race's figures against the targets, as Markdown tables."""

from dataclasses import dataclass
from statistics import geometric_mean

from benchmarks.contenders import LATENCY, US

_ROUND_TRIP_MS = 1000 * LATENCY
_NEWSLETTER = "read a newsletter"


@dataclass(frozen=True)
class Match:
    """One job: Davenport's figures, and those of the peers that answered it rightly."""

    job: str
    ours: dict
    entries: dict

    @property
    def peers(self):
        return {name: each for name, each in self.entries.items() if name not in (US, "empty")}

    @property
    def fastest(self):
        """Of the correct peers, or else of all."""
        fair = [name for name, each in self.peers.items() if _is_correct(each)]
        return min(fair or self.peers, key=lambda name: self.peers[name]["ms"])

    @property
    def best(self):
        return self.peers[self.fastest]

    @property
    def speedup(self):
        return self.best["ms"] / self.ours["ms"]

    @property
    def tersest(self):
        """A stale answer is as long as a fresh one, so it counts here."""
        right = [name for name, each in self.peers.items() if each["right"]]
        return min(right or self.peers, key=lambda name: self.peers[name]["tokens"])

    @property
    def token_ratio(self):
        return self.ours["tokens"] / self.peers[self.tersest]["tokens"]


def matches(jobs, entry=US):
    return [Match(job, entries[entry], entries) for job, entries in jobs.items()]


def all_right(results):
    return all(
        _is_correct(entries[entry])
        for part in ("reads", "changed", "writes", "first")
        for entries in results[part].values()
        for entry in entries.keys() & {US, "empty"}
    )


def _is_correct(figures):
    return figures["right"] and not figures.get("stale")


def table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(value):
    return f"{value:,.0f}" if isinstance(value, int | float) else value


def report(results):
    parts = {
        "Targets": table(["What", "Target", "Measured", "Met"], _targets(results)),
        "Warm reads": _reads(matches(results["reads"])),
        "Reads after another program's change": _reads(matches(results["changed"])),
        "Writes": _writes(matches(results["writes"])),
        "First calls": _firsts(results["first"]),
        "Tokens of the reads": _tokens(matches(results["reads"])),
        "Servers": _servers(results["servers"]),
    }
    return "\n\n".join(f"### {title}\n\n{body}" for title, body in parts.items())


def _targets(results):
    reads, writes = matches(results["reads"]), matches(results["writes"])
    filled, empty = matches(results["first"]), matches(results["first"], "empty")
    mean = geometric_mean(each.speedup for each in reads)
    least = min(each.speedup for each in reads)
    trips = max(each.ours["round_trips"] for each in reads)
    own = max(each.ours["own_ms"] for each in reads)
    tokens = geometric_mean(each.token_ratio for each in reads)
    newsletter = next(each.token_ratio for each in reads if each.job == _NEWSLETTER)
    start = results["start"]["ms"] / results["start"]["bare_ms"]
    ours, essential = results["servers"][US], results["essential"]

    def each_of(what, target, jobs, holds):
        count = sum(each.ours["right"] and holds(each) for each in jobs)
        return what, target, f"{count} of {len(jobs)}", count == len(jobs)

    def in_tokens(what, most, listed):
        measured = f"{listed['tokens']:,} for {listed['tools']} tools"
        return what, f"{most:,} tokens", measured, listed["tokens"] <= most

    rows = [
        ("Davenport's answers", "all right and fresh", "checked on every call", all_right(results)),
        ("warm reads, geometric mean", "4x faster", f"{mean:.1f}x", mean >= 4),
        ("warm reads, the least gain", "1.5x faster", f"{least:.1f}x", least >= 1.5),
        ("round trips of a warm read", "1", f"at most {trips:.0f}", trips <= 1),
        ("own time in a warm read", "15 ms", f"at most {own:.1f} ms", own <= 15),
        each_of("writes", "at most 40 ms slower", writes, lambda m: _lag(m) <= _ROUND_TRIP_MS),
        each_of("first call, mirror filled", "no slower", filled, lambda m: m.speedup >= 1),
        each_of("first call, mirror empty", "1.5x the time", empty, lambda m: m.speedup >= 1 / 1.5),
        ("tokens of the reads, geometric mean", "0.85x", f"{tokens:.2f}x", tokens <= 0.85),
        ("tokens of a newsletter", "0.5x", f"{newsletter:.2f}x", newsletter <= 0.5),
        in_tokens("all tool definitions", 12_500, ours),
        in_tokens("the `essential` ones", 4_500, essential),
        (
            "start to `tools/list`",
            "1.25x `import mcp.server`",
            f"{start:.2f}x ({results['start']['ms']:.0f} ms)",
            start <= 1.25,
        ),
        ("memory, all warm", "140 MB", f"{ours['megabytes']:.0f} MB", ours["megabytes"] <= 140),
    ]
    return [(*row, "yes" if met else "**no**") for *row, met in rows]


def _lag(match):
    return match.ours["ms"] - match.best["ms"]


def _ms(figures):
    fault = " (wrong)" if not figures["right"] else " (stale)" if figures.get("stale") else ""
    return f"{figures['ms']:,.0f}{fault}"


def _peers(match):
    ranked = sorted(match.peers.items(), key=lambda entry: entry[1]["ms"])
    cells = (
        f"**{name} {_ms(each)}**" if name == match.fastest else f"{name} {_ms(each)}"
        for name, each in ranked
    )
    return ", ".join(cells)


def _reads(reads):
    head = ["Read", "Davenport, ms", "Peers, ms", "Faster by", "Round trips", "Own ms", "CPU ms"]
    rows = [
        (
            *(each.job, _ms(each.ours), _peers(each), f"{each.speedup:.1f}x", _trips(each)),
            *(f"{each.ours['own_ms']:.1f}", f"{each.ours['cpu_ms']:.1f}"),
        )
        for each in reads
    ]
    return table(head, rows)


def _trips(match):
    return f"{match.ours['round_trips']:.0f} against {match.best['round_trips']:.0f}"


def _writes(writes):
    head = ["Write", "Davenport, ms", "Peers, ms", "Difference, ms", "Round trips"]
    rows = [(m.job, _ms(m.ours), _peers(m), f"{_lag(m):+,.0f}", _trips(m)) for m in writes]
    return table(head, rows)


def _firsts(jobs):
    def against(match):
        unsure = "" if match.ours["complete"] else ", `complete: false`"
        return f"{_ms(match.ours)} ({1 / match.speedup:.2f}x{unsure})"

    pairs = zip(matches(jobs), matches(jobs, "empty"), strict=True)
    rows = [
        (filled.job, against(filled), against(empty), _peers(filled)) for filled, empty in pairs
    ]
    return table(["Read", "Mirror filled, ms", "Mirror empty, ms", "Peers, ms"], rows)


def _tokens(reads):
    def row(match):
        peer = f"{match.tersest} {match.peers[match.tersest]['tokens']:,.0f}"
        return match.job, match.ours["tokens"], peer, f"{match.token_ratio:.2f}x"

    return table(["Read", "Davenport", "Tersest peer", "Ratio"], map(row, reads))


def _servers(servers):
    rows = [
        (name, each["tools"], each["tokens"], each["start_ms"], each["megabytes"])
        for name, each in servers.items()
    ]
    return table(["Server", "Tools", "Their tokens", "One start, ms", "Memory, MB"], rows)
