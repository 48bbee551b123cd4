"""Make one string safe to show: nothing invisible, nothing that loads, nothing like a marker."""

import re
from functools import cache

from davenport.untrusted.invisible import strip_invisible
from davenport.untrusted.markers import disarm

# Elements that load, run or swallow text even without an attribute.
_ACTIVE_ELEMENTS = (
    "applet|audio|base|embed|frame|frameset|iframe|image|img|link|math|meta|noembed|noframes"
    "|noscript|object|picture|plaintext|script|source|style|svg|template|textarea|video|xmp"
)


def clean(text: str) -> str:
    """The text as a person would see it, with what would load a URL defused. Idempotent."""
    if is_plain(text):
        return text
    # Removal comes first, because it can join the pieces of an image or a marker.
    return _defuse(strip_invisible(text))


def one_line(text: str, limit: int = 80) -> str:
    """The cleaned text on one line of at most `limit` characters."""
    line = _defuse(" ".join(strip_invisible(text).split()))
    if len(line) <= limit:
        return line
    # A cut can strand a joiner or leave a tag open.
    return clean(line[: limit - 1].rstrip() + "…") if limit > 0 else ""


def is_plain(text: str) -> bool:
    """A quick test that most short strings pass, and which leaves `clean` nothing to do."""
    return (
        text.isascii() and text.isprintable() and not ("<" in text or "![" in text or "^" in text)
    )


def _defuse(text: str) -> str:
    # Only openings are judged: the rest of an image or a tag may follow in another string of the
    # same result, and a reference's definition anywhere in the conversation.
    text = disarm(text.replace("![", "! ["))
    return _live_tag().sub("‹", text) if "<" in text else text


@cache
def _live_tag() -> re.Pattern[str]:
    """The `<` of anything that a browser could take for a comment or for a tag that acts."""
    without_values = r"[^<>=]*+>"  # <b>, <Ann Lee>, <ann@example.org>
    # <https://example.org/?a=b> or a message id. To a browser, a slash starts an attribute.
    one_word = r"""(?:[^\s<>/"']|/(?!(?:style|background|on[a-z]{3,30})=))*+>"""
    # What `visible_html` writes. JSON will escape the quotes, so a value may hold no space.
    attribute = r'href="(?:https?|mailto|tel):[^\s<>"]*+"|(?:colspan|rowspan|start)="\d++"'
    bare = rf"\w++(?: (?:{attribute}))++>"
    inert = f"{without_values}|{one_word}|{bare}"
    return re.compile(
        rf"<(?=!--|(?:{_ACTIVE_ELEMENTS})[\s/>]|(?=[a-z])(?!{inert}))",
        re.IGNORECASE | re.ASCII,
    )
