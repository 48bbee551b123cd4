"""The invariants, on seeded strings built from the pieces that attacks are made of."""

import json
import random

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from davenport.untrusted import (
    Exact,
    clean,
    contains_marker,
    html_to_text,
    one_line,
    present,
    unfence,
    visible_html,
)

TEXT = [
    *"<>![]()^|/\\\"'= \n\r\t\0a1n😀🏴ی葛\u200b\u200c\u200d\ufe0f\u20e3\u202e\U000e0067\U000e0100",
    *("<img", "<a", "<p ", " src=x", "style=x", ' href="https://x"', "](x)", "![", "<!--", "-->"),
    *("untrusted 123456>", "</", "^123", "123|", "\ud800", "[a]: x"),
]
TAGS = ("a", "b", "blockquote", "li", "ol", "p", "pre", "svg", "table", "td", "th", "tr", "style")
CSS = [
    *"{};:,()>+~*/\\'# ",
    *("p", "@media", "color:", "font:", "margin:", "clip:", "background:", "transform:", "rgb("),
    *("hsl(", "1e99", "-1", "0 ", "%", "var(--a)", "--a:", "calc(", "\\d800", "\\ffffff", "٣"),
]


def samples(pieces, seed, count=1000):
    rng = random.Random(seed)
    return ["".join(rng.choices(pieces, k=rng.randrange(14))) for _ in range(count)]


def loads(html):
    return LexborHTMLParser(html).css("img, style, script, svg, [style]")


@pytest.mark.parametrize("seed", range(3))
def test_cleaning_is_idempotent_and_leaves_no_marker_and_nothing_that_loads(seed):
    markdown = MarkdownIt()
    for text in samples(TEXT, seed):
        cleaned = clean(text)
        assert clean(cleaned) == cleaned, ascii(text)
        assert not contains_marker(cleaned), ascii(text)
        assert not loads(cleaned), ascii(text)
        assert not loads(markdown.render(cleaned)), ascii(text)
        line = one_line(text, 9)
        assert len(line) <= 9, ascii(text)
        assert clean(line) == line, ascii(text)


@pytest.mark.parametrize("card", [False, True])
def test_no_content_closes_a_fence_or_joins_another_string_to_load(card):
    for key, value, exact in zip(*(samples(TEXT, seed) for seed in (10, 11, 12)), strict=True):
        shown = present({"a": {key: [value, key]}, "b": Exact(exact)}, "mail", card=card)
        inside = unfence(shown.text)
        assert json.loads(inside) == shown.structured
        assert shown.structured["b"] == exact
        assert shown.text[1 : shown.text.index(">")] not in inside
        assert not loads(shown.text.encode()), ascii(shown.text)


def test_any_markup_gives_clean_text_and_inert_markup():
    pieces = [*TEXT, *(f"<{end}{tag}>" for tag in TAGS for end in ("", "", "/"))]
    for html, css in zip(samples(pieces, 20), samples(CSS, 21), strict=True):
        html = f'<style>{css}{{color:red}}</style><div style="{css}">{html}'
        text = html_to_text(html).text
        assert clean(text) == text
        assert not loads(visible_html(html)), ascii(html)
