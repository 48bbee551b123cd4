"""The figures of every tool, as Markdown tables."""

from statistics import median

from benchmarks.report import table


def failures(results):
    return [
        (world, channel, tool, figures["failure"])
        for world, result in results.items()
        for channel, tools in result["tools"].items()
        for tool, figures in tools.items()
        if figures["failure"]
    ]


def wide_report(results):
    """Each cell is milliseconds, and in brackets the CPU milliseconds of Davenport's process."""
    channels = next(iter(results.values()))["tools"]
    parts = {"Summary": table(["ms (CPU ms)", *results], _summary(results, channels))}
    for channel, tools in channels.items():
        rows = [
            [f"`{tool}`", *(_cell([each["tools"][channel][tool]]) for each in results.values())]
            for tool in tools
        ]
        parts[channel] = table(["ms (CPU ms)", *results], rows)
    if failed := failures(results):
        parts["Failures"] = table(["World", "Channel", "Tool", "Answer"], failed)
    return "\n\n".join(f"### {title}\n\n{body}" for title, body in parts.items())


def _summary(results, channels):
    worlds = results.values()
    for channel in channels:
        for kind, reads in (("read", True), ("write", False)):
            tools = (world["tools"][channel].values() for world in worlds)
            cells = (_cell([each for each in all_ if each["reads"] == reads]) for all_ in tools)
            yield [f"median {kind}, {channel}", *cells]
    fills = (world["fill"] for world in worlds)
    yield ["`davenport sync`, s", *(f"{f['seconds']:.0f} ({f['cpu_seconds']:.0f})" for f in fills)]
    for label, key in (("99th percentile", "p99_ms"), ("longest", "most_ms")):
        yield [f"a ping during the first fill, {label}", *(world["stall"][key] for world in worlds)]


def _cell(figures):
    ms, cpu_ms = (median(each[key] for each in figures) for key in ("ms", "cpu_ms"))
    return f"{ms:,.0f} ({cpu_ms:,.0f})"
