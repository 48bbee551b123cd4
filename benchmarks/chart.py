"""The warm reads and the writes as an SVG: for each, Davenport and the fastest correct peer."""

from html import escape
from math import log10

from benchmarks.contenders import LATENCY
from benchmarks.report import matches

_WIDTH, _LEFT, _RIGHT, _TOP, _ROW = 800, 215, 680, 66, 25
_TICKS = (1000 * LATENCY, 100, 300, 1000, 3000, 10_000)
_OURS, _THEIRS, _INK, _FAINT = "#0b62c4", "#c2570c", "#1f2328", "#d8dee4"


def chart(results):
    rows = [*matches(results["reads"]), None, *matches(results["writes"])]
    bottom = _TOP + _ROW * len(rows)
    shapes = [
        f'<rect width="{_WIDTH}" height="{bottom + 30}" fill="#fff"/>',
        _text(
            12, 24, "Milliseconds for one call, at 40 ms a round trip (log scale)", weight="bold"
        ),
        *(_dot(_LEFT, 44, _OURS), _text(_LEFT + 10, 48, "Davenport")),
        *(_square(_LEFT + 110, 44), _text(_LEFT + 120, 48, "fastest correct peer")),
    ]
    for tick in _TICKS:
        shapes.append(_line(_x(tick), _TOP - 8, _x(tick), bottom, _FAINT))
        shapes.append(_text(_x(tick), bottom + 18, f"{tick:,.0f}", anchor="middle"))
    for number, match in enumerate(rows):
        if match:
            shapes += _row(match, _TOP + _ROW * number + 8)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {bottom + 30}" '
            f'font-family="system-ui, sans-serif" font-size="13" fill="{_INK}">',
            *shapes,
            "</svg>\n",
        ]
    )


def _row(match, y):
    ours, theirs, gain = _x(match.ours["ms"]), _x(match.best["ms"]), match.speedup
    verdict = f"{gain:.1f}x faster" if gain >= 1 else f"{1 / gain:.1f}x slower"
    return [
        _text(_LEFT - 16, y + 4, match.job, anchor="end"),
        _line(ours, y, theirs, y, "#8c959f"),
        _square(theirs, y),
        _dot(ours, y, _OURS),
        _text(_WIDTH - 12, y + 4, verdict, anchor="end"),
    ]


def _x(ms):
    share = log10(ms / _TICKS[0]) / log10(_TICKS[-1] / _TICKS[0])
    return round(_LEFT + (_RIGHT - _LEFT) * share, 1)


def _text(x, y, text, anchor="start", weight="normal"):
    style = f'text-anchor="{anchor}" font-weight="{weight}"'
    return f'<text x="{x}" y="{y}" {style}>{escape(text)}</text>'


def _line(x1, y1, x2, y2, colour):
    return f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" stroke="{colour}"/>'


def _dot(x, y, colour):
    return f'<circle cx="{x}" cy="{y}" r="5" fill="{colour}"/>'


def _square(x, y):
    return f'<rect x="{x - 4.5:.1f}" y="{y - 4.5}" width="9" height="9" fill="{_THEIRS}"/>'
