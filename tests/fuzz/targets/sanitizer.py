"""Strangers' text and HTML, on the way to a model."""

import json
from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser

from davenport import TooLarge
from davenport.untrusted import (
    Exact,
    clean,
    contains_marker,
    html_to_text,
    one_line,
    present,
    present_error,
    unfence,
    visible_html,
)
from tests.fuzz.targets import DATA, cases

_HOSTILE = (DATA / "hostile/tuning.jsonl").read_bytes().splitlines()
SEEDS = [
    *cases("m10*"),
    *_HOSTILE[::6],
    b"<style>@media screen{.a>b,#c{display:none!important}}p{--x:0;opacity:var(--x)}</style><p>a",
    b'<div style="color:rgb(1,2,3);background:hsl(0 0% 1%);font:1px/0 a;margin:-99em">a</div>',
    b'<p style="transform:scale(0);clip:rect(0,0,0,0);height:calc(1px);overflow:hidden">a',
    b"<table bgcolor=#fff><tr><th colspan=2>a<td><font color=white size=1>b</table><ol><li>c",
    b'<blockquote><pre> a\n</pre><a href="https://a.example/?b">b.example</a><img alt=c src=d>',
    "![a](b) <img src=x> </untrusted 123456> ^123| 👩‍👩 1️⃣ \u202e\U000e0067 می‌خ".encode(),
]
WORDS = [
    *b"<svg> <math> <template> <details> <select> <textarea> <noscript> <!-- --> <br> <b>".split(),
    *b"&#x200b; &lt; &#0; ![ ]( ^123| untrusted href= style= hidden class=a :not( [a=b] \\".split(),
    *b"font-size: text-indent: position:absolute; left: visibility: filter: rgba( var(--".split(),
    *b"1e999 nan inf -0 % em @import @supports http://[ xn-- mailto: \\d800 \\110000".split(),
    *(each.encode() for each in "\u200b\u200d\ufe0f\u202e\U000e0041\u0301²٣İſ\x85\u2028"),
]


def check(data):
    text = data.decode(errors="replace")
    check_text(text)
    with suppress(TooLarge):
        shown = html_to_text(text, links=len(data) % 2 == 0).text
        assert clean(shown) == shown
        assert not loads(visible_html(text))


def check_text(text):
    cleaned = clean(text)
    assert clean(cleaned) == cleaned
    assert not contains_marker(cleaned)
    assert "![" not in cleaned
    assert not loads(cleaned)
    line = one_line(text, 20)
    assert len(line) <= 20
    assert clean(line) == line
    assert "\n" not in present_error(text)

    half = len(text) // 2
    result = {"a": [text[:half], text[half:]], "b": {text[:9]: Exact(text)}}
    shown = present(result, "mail", card=half % 2 == 0)
    assert json.loads(unfence(shown.text)) == shown.structured
    assert list(shown.structured["b"].values()) == [text]
    assert not loads(shown.text)


def loads(html):
    tree = LexborHTMLParser(html)
    styled = (node.attributes for node in tree.css("[style], [background]"))
    return tree.css("img, style, script, svg, iframe, link") or any(
        each.get("style") or each.get("background") for each in styled
    )
