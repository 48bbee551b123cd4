"""Refuse markup that would stall the parser, before the parser sees it.

HTML's parsing algorithm is quadratic in depth and in a tag's attributes, and it copies each
unclosed <b> or <font> into every later paragraph: 50 KB can ask for gigabytes. One linear pass
over the tags estimates all three.
"""

import re
from collections import defaultdict

from davenport.errors import TooLarge
from davenport.untrusted.html.elements import BLOCKS, FORMATTING, IMPLIED, SHAPES, VOID

MAX_CHARACTERS = 5_000_000
MAX_TAGS = 60_000
MAX_DEPTH = 1_000
MAX_ATTRIBUTES = 200
_MAX_COPIED_BYTES = 100_000_000
_MAX_GATHERED_ATTRIBUTES = 2_000
_NODE_BYTES = 200
_IDENTICAL_COPIES = 3  # The standard's "Noah's Ark" clause.
_MISNESTING = 8  # How far an end tag looks for its start tag.

_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
_ATTRIBUTES = re.compile(_ATTRIBUTE, re.ASCII)
_TOKEN = re.compile(
    r"<(?:!--(?:-?>|.*?(?:--!?>|\Z))|(?:[!?]|/(?![a-z]))[^>]*+"
    rf"|(/?)([a-z][^\s/>]*+)((?:{_ATTRIBUTE})*+))",
    re.ASCII | re.DOTALL,
)
# A parser reads what these hold as text or as tags, depending on where they stand.
_RAW_TEXT = re.compile(
    r"<(script|style|title|textarea|xmp|iframe|noembed|noframes)[\s/>](.*?)(?:</\1[\s/>]|\Z)",
    re.ASCII | re.DOTALL,
)
_NEVER_NESTED = IMPLIED | VOID
_SCOPES = {"table", "template", "svg", "math"}
_BARRIERS = BLOCKS | _SCOPES | {"applet", "button", "marquee", "object"}
# What may be left open: by the start tag, then by the end tag, that closes it.
_CLOSED_BY = {"a": {"a"}, "li": {"li"}, "dd": {"dd", "dt"}, "dt": {"dd", "dt"}}
_CLOSES_FIRST = {"ul": {"li"}, "ol": {"li"}, "dl": {"dd", "dt"}, "svg": SHAPES}


def refuse(what: str) -> TooLarge:
    return TooLarge(f"This HTML has {what}, so it was not read. Open it in another program.")


def check(html: str) -> None:
    if len(html) > MAX_CHARACTERS:
        raise refuse(f"more than {MAX_CHARACTERS:,} characters")
    if html.count("<") > MAX_TAGS:
        raise refuse(f"more than {MAX_TAGS:,} tags")
    html = html.lower()
    _follow(html)
    if any("<" in found[2] for found in _RAW_TEXT.finditer(html)):
        _follow(_RAW_TEXT.sub("", html))


def _follow(html: str) -> None:
    elements = _OpenElements()
    copied = gathered = 0
    for closing, name, attributes in _TOKEN.findall(html):
        copied += elements.formatting_bytes
        if closing:
            elements.close(name)
        elif name:
            elements.open(name, attributes)
        if name in ("html", "body"):  # Each of these adds its attributes to the first one's.
            gathered += _count(attributes)
        if len(attributes) > 2 * MAX_ATTRIBUTES and _count(attributes) > MAX_ATTRIBUTES:
            raise refuse(f"a tag with more than {MAX_ATTRIBUTES} attributes")
    if copied > _MAX_COPIED_BYTES or gathered > _MAX_GATHERED_ATTRIBUTES:
        raise refuse("too much unclosed or repeated formatting")


def _count(attributes: str) -> int:
    return len(_ATTRIBUTES.findall(attributes))


class _OpenElements:
    """The parser's stack, erring on the deep side: a doubtful end tag closes nothing."""

    def __init__(self) -> None:
        self.formatting_bytes = 0
        self._stack: list[tuple[str, str, int]] = []  # Name, attributes, bytes that a copy takes.
        self._identical: defaultdict[tuple[str, str], int] = defaultdict(int)
        self._scopes: list[tuple[str, int]] = []  # Name, place in the stack.

    def open(self, name: str, attributes: str) -> None:
        scope, place = self._scopes[-1] if self._scopes else ("", 0)
        if scope == "table" and name in ("td", "th", "tr"):
            self._truncate(place + 1)
        if name in _NEVER_NESTED and scope not in ("svg", "math"):
            return
        if name in _CLOSED_BY and self._stack and self._stack[-1][0] in _CLOSED_BY[name]:
            self._remove(-1)
        size = 0
        if name in _SCOPES:
            self._scopes.append((name, len(self._stack)))
        elif name in FORMATTING:
            self._identical[name, attributes] += 1
            if self._identical[name, attributes] <= _IDENTICAL_COPIES:
                size = _NODE_BYTES * (1 + _count(attributes)) + len(attributes)
        self.formatting_bytes += size
        self._stack.append((name, attributes, size))
        if len(self._stack) > MAX_DEPTH:
            raise refuse(f"elements nested more than {MAX_DEPTH:,} deep")

    def close(self, name: str) -> None:
        stack = self._stack
        if name == "table" and self._scopes and self._scopes[-1][0] == name:
            self._truncate(self._scopes[-1][1])
            return
        if name in _CLOSES_FIRST:
            while stack and stack[-1][0] in _CLOSES_FIRST[name]:
                self._remove(-1)
        for back in range(1, min(len(stack), _MISNESTING) + 1):
            if (found := stack[-back][0]) == name and (back == 1 or name not in _SCOPES):
                self._remove(-back)
                return
            if found in _BARRIERS:
                return

    def _truncate(self, depth: int) -> None:
        while len(self._stack) > depth:
            self._remove(-1)

    def _remove(self, index: int) -> None:
        name, attributes, size = self._stack.pop(index)
        self.formatting_bytes -= size
        if name in _SCOPES:
            self._scopes.pop()
        elif name in FORMATTING:
            self._identical[name, attributes] -= 1
