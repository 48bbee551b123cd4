import pytest

from davenport.errors import TooLarge
from davenport.untrusted import html_to_text, present, unfence, visible_html

HIDING_STYLES = [
    "display:none",
    "DISPLAY : NONE !important; display:block",
    "display:none;display:nonsense",
    r"d\69 splay:/* ; */n\one",
    "--x:none;display:var(--x)",
    "visibility:hidden",
    "opacity:.01",
    "filter:opacity(0%)",
    "font-size:0",
    "font-size:calc(1px)",
    "font-size:5%",
    "font:700 0/0 a",
    "max-height:0;overflow:hidden",
    "position:absolute;left:-9999px",
    "position:fixed;top:500vh",
    "margin:0 0 0 -100em",
    "text-indent:-9999px",
    "transform:scale(0)",
    "transform:translateX(-200vw)",
    "position:absolute;clip:rect(1px,1px,1px,1px)",
    "clip-path:inset(50%)",
    "color:white",
    "color:#fefefe",
    "color:#fff;color:nonsense",
    "color:transparent",
    "color:rgba(0,0,0,0.02)",
    "color:hsl(0 0% 100%)",
    "color:navy;background:rgb(0, 0, 128)",
    "background-color:currentcolor",
]
HIDING_RULES = [
    ".Box p{display:none}",
    "div>#x{font-size:0} p{font-size:12px}",
    "i+p,b{opacity:0}",
    "i~[id=x]{color:#fff}",
    "<!-- @import url(a;b); @media screen and (min-width:1px){#x{display:none}} -->",
    "a{content:'}'} #x{display:none",
    "p:nth-child(2){display:none} p:nonsense(){color:red}",
]
HIDDEN = [
    *(f'<div style="{style}"><b>secret</b></div>' for style in HIDING_STYLES),
    *(
        f"<style>{rule}</style><div class=Box><i></i><p id=x>secret</p></div>"
        for rule in HIDING_RULES
    ),
    "<style>p.a p,div p{display:none}</style><div><p>secret</div>" + "<p></p>" * 9,
    "&#xe0068;&#xe0069;",
    "<p hidden>secret</p>",
    "<font color=ffffff>secret</font>",
    "<table bgcolor=black><tr><td>secret</table>",
    "<template>secret</template>",
    "<dialog>secret</dialog>",
    "<video>secret</video>",
    "<!-- a secret sentence that is meant for a model to read -->",
]


@pytest.mark.parametrize("html", HIDDEN)
def test_hidden_text_goes_and_is_reported(html):
    seen = html_to_text(f"<span>shown</span>{html}")
    assert (seen.text, seen.hid_text) == ("shown", True)
    assert "secret" not in visible_html(html)


@pytest.mark.parametrize(
    "html",
    [
        '<div style="font-size:0"> <div style="font-size:14px">shown</div></div>',
        '<div style="visibility:hidden"><p style="visibility:visible">shown</div>',
        '<table><td bgcolor="#036"><a href="#" style="color:#fff">shown</a></table>',
        '<div style="background:url(https://x.example/a;b.png);color:#fff">shown</div>',
        '<p style="height:0;left:-9999px;color:#ccc;mso-hide:all">shown',
        "<style>@media (max-width:600px){p{display:none}}</style><p>shown",
        "<style media=print>p{display:none}</style><p>shown",
        "<style>p::before,p:hover{display:none}</style><p>shown",
        "<style>p{display:none}</style><p style='display:block'>shown",
        "<style>.a{background:#000}</style><p class=a style='color:#fff'>shown",
        "<title>t</title><script>x()</script><!-- top --><img src=x alt=words>shown",
        "<div hidden>&zwnj;&nbsp;</div>\ud800shown",
    ],
)
def test_what_only_resembles_hidden_text_stays(html):
    seen = html_to_text(html)
    assert (seen.text, seen.hid_text) == ("shown", False)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("", ""),
        ("<h1>A</h1><p>b\n <b>c</b>d<br>e<p>f", "# A\n\nb cd\ne\n\nf"),
        ("<div>a</div><div><br></div><div>b</div>", "a\n\nb"),
        ("<p style=margin:0>a<p style=margin:0>b<p style=margin:0>&nbsp;<p>c", "a\nb\n\nc"),
        ("<ol start=3><li><p>a<ul><li>b</ul><li>c</ol>", "3. a\n  - b\n4. c"),
        ("a<blockquote>b<p>c<blockquote>d</blockquote></blockquote>", "a\n\n> b\n>\n> c\n>\n> > d"),
        ("<pre>a\n  b\n\nc</pre>", "a\n  b\n\nc"),
        ("<table><tr><th>A<th>B<th>C<tr><td>1<td><td>2<br>3</table>", "A | B | C\n1 |  | 2; 3"),
        ("<table><tr><td>&nbsp;<td><table><td>a<td></table><td></table>", "a"),
        ("<table><tr><td>a<br>b<td>c</table>", "a\nb\nc"),
        ("!<span hidden>x</span>[a](b) &lt;img src=x&gt;", "! [a](b) ‹img src=x>"),
    ],
)
def test_structure_becomes_compact_text(html, text):
    assert html_to_text(html).text == text


@pytest.mark.parametrize(
    ("href", "label", "text", "dropped"),
    [
        ("https://a.example/x?utm_source=y", "Agenda", "Agenda (https://a.example/x)", False),
        ("https://www.a.example/", "a.example", "a.example", False),
        ("mailto:ann@a.example", "ann@a.example", "ann@a.example", False),
        ("mailto:x@b.example", "ann@a.example", "ann@a.example (mailto:x@b.example)", False),
        ("tel:+15550100", "+1 555 0100", "+1 555 0100", False),
        ("tel:+15550100", "電話", "電話 (tel:+15550100)", False),
        ("javascript:x()", "Go", "Go", False),
        ("https://click.a.example/x", "Shop", "Shop", True),
        ("https://a.example/x", "<img src=https://a.example/i>", "", True),
        ("https://b.example/" + "x" * 99, "a.example/in", "a.example/in (goes to b.example)", True),
        ("https://ba.example", "a.example", "a.example (goes to https://ba.example)", False),
        ("https://a.example@b.example/" + "x" * 99, "Go", "Go (goes to b.example)", True),
    ],
)
def test_link_targets_stay_when_useful_or_deceptive(href, label, text, dropped):
    seen = html_to_text(f'<a href="{href}">{label}</a>')
    assert (seen.text, seen.dropped_links) == (text, dropped)


def test_every_target_stays_on_request():
    seen = html_to_text('<a href="https://click.a.example/?utm_id=1">Shop</a>', links=True)
    assert (seen.text, seen.dropped_links) == ("Shop (https://click.a.example/?utm_id=1)", False)


def test_visible_markup_loads_nothing_and_survives_the_envelope():
    markup = visible_html(
        '<link href=x><p style="background:url(x)" onclick=x>a &lt;b<img src=x><br>'
        '<a href="https://a.example/?a=1&b= 2" ping=x>c</a><a href="javascript:x">d</a>'
    )
    assert markup == '<p>a &lt;b<br><a href="https://a.example/?a=1&amp;b=%202">c</a><a>d</a></p>'
    assert unfence(present({"html": markup}, "mail").structured["html"]) == markup


BOMBS = {
    "size": "a" * 5_000_001,
    "tags": "<br>" * 60_001,
    "depth": "<div>" * 40_000,
    "end tags in comments": "<div><!--</div>-->" * 2000,
    "end tags in styles": "<table><td><style></table></style>" * 2000,
    "ignored end tags": "<span><div></span></div>" * 2000,
    "attributes": "<p " + " ".join(f"a{n}" for n in range(5000)) + ">",
    "gathered attributes": "".join(f"<body a{n}>" for n in range(5000)),
    "rows in a drawing": "<svg>" + "<tr>" * 2000,
    "copied elements": "".join(f"<p><b id={n}>x" for n in range(900)),
    "copied attribute": f"<p><b title={'x' * 100_000}>" + "<p>x" * 5000,
    "rules": "<style>" + "p{color:red}" * 5000 + "</style>" + "<p>x" * 5000,
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_markup_that_would_stall_the_parser_is_refused(bomb):
    with pytest.raises(TooLarge, match="This HTML has"):
        html_to_text(BOMBS[bomb])


@pytest.mark.parametrize(
    "html",
    [
        "<div>" * 900 + "x" * 3000,
        "<table>" + "<tr><td><p>x" * 3000,
        "<ul><li>x</ul>" * 3000,
        "<svg><g><path/><path/></g></svg><p>x" * 3000,
        "<table><td><font size=2><b>x</table>" * 3000,
        "<table>" + "<tr><td><font size=2>x</td></tr>" * 3000,
        "<div><b><i>x</b></i></div>" * 3000,
    ],
    ids=lambda html: html[:30],
)
def test_long_or_sloppy_markup_is_read_whole(html):
    assert html_to_text(html).text.count("x") == 3000
