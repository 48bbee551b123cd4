"""Walk a document and tell a writer only what a person would see."""

import re
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from davenport.untrusted.html import declarations, limits, values
from davenport.untrusted.html.appearance import Look, look_of
from davenport.untrusted.html.declarations import Declaration
from davenport.untrusted.html.elements import MACHINERY, PREFORMATTED, UNSHOWN
from davenport.untrusted.html.stylesheet import match_rules
from davenport.untrusted.invisible import conceals, strip_invisible

Attributes = Mapping[str, str | None]

_LETTER = re.compile(r"[^\W_]")
_SENTENCE_WORDS = 8  # Shorter comments are labels in a template.
_BROWSER_STYLES = {
    "a": "color:#00e",
    "mark": "color:#000;background:#ff0",
    **dict.fromkeys(("small", "sub", "sup"), "font-size:smaller"),
    **dict.fromkeys(PREFORMATTED, "white-space:pre"),
}


class Element(NamedTuple):
    tag: str
    attributes: Attributes
    style: Mapping[str, str]


class Writer(Protocol):
    def open(self, element: Element) -> None: ...
    def close(self, element: Element) -> None: ...
    def text(self, text: str, *, preformatted: bool) -> None: ...


def show(html: str, writer: Writer) -> bool:
    """Feed the writer, and say whether any text was left out for being hidden."""
    limits.check(html)
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
    cascade = _Cascade(tree, html)
    hid_text = False
    ancestors: list[tuple[LexborNode, Element, Look]] = []
    node, look = tree.root, Look()
    while node is not None or ancestors:
        if node is None:
            node, element, look = ancestors.pop()
            writer.close(element)
        elif (text := node.text_content) is not None:
            if look.legible:
                writer.text(text, preformatted=look.white_space not in ("normal", "nowrap"))
                hid_text = hid_text or (not text.isascii() and conceals(text))
            elif text.isspace():
                writer.text(" ", preformatted=False)
            else:
                hid_text = hid_text or _has_words(text)
        elif seen := cascade.resolve(node, look):
            ancestors.append((node, seen[0], look))
            writer.open(seen[0])
            node, look = node.first_child, seen[1]
            continue
        else:
            hid_text = hid_text or _holds_words(node)
        node = node.next
    return hid_text


class _Cascade:
    """Works out each element's style. Mail repeats a few styles many times, so all is memoised."""

    def __init__(self, tree: LexborHTMLParser, html: str) -> None:
        self._custom = declarations.variables(html)
        self._rules = match_rules(tree, html.count("<"), self._custom)
        self._parsed: dict[str, list[Declaration]] = {}
        self._resolved: dict[object, tuple[Mapping[str, str], Look | None]] = {}

    def resolve(self, node: LexborNode, parent: Look) -> tuple[Element, Look] | None:
        tag = node.tag
        if not node.is_element_node or tag is None or tag in MACHINERY or tag in UNSHOWN:
            return None
        attributes = node.attributes
        if "hidden" in attributes or (tag == "dialog" and "open" not in attributes):
            return None
        implied = _implied_style(tag, attributes)
        rules = self._rules.get(node.mem_id, ())
        inline = attributes.get("style") or ""
        key = (implied, inline, parent, *rules)
        if (resolved := self._resolved.get(key)) is None:
            ordered = [*self._parse(implied), *rules, *self._parse(inline)]
            ordered.sort(key=lambda declaration: declaration.important)
            style = {name: value for name, value, _ in ordered}
            resolved = self._resolved[key] = style, look_of(style, parent)
        return resolved[1] and (Element(tag, attributes, resolved[0]), resolved[1])

    def _parse(self, css: str) -> list[Declaration]:
        if css not in self._parsed:
            self._parsed[css] = declarations.parse(declarations.simplify(css), self._custom)
        return self._parsed[css]


def _implied_style(tag: str, attributes: Attributes) -> str:
    """The browser's own style for an element, and what its old-fashioned attributes add."""
    css = "" if tag == "a" and "href" not in attributes else _BROWSER_STYLES.get(tag, "")
    if tag in ("font", "body"):
        if ink := attributes.get("color" if tag == "font" else "text"):
            css += f";color:{values.attribute_colour(ink)}"
        if attributes.get("size"):
            css += ";font-size:medium"
    if tag in ("body", "table", "tbody", "thead", "tfoot", "tr", "td", "th"):
        if paper := attributes.get("bgcolor"):
            css += f";background-color:{values.attribute_colour(paper)}"
        if attributes.get("background"):
            css += ";background-image:url()"
    return css


def _has_words(text: str) -> bool:
    return _LETTER.search(strip_invisible(text)) is not None


def _holds_words(node: LexborNode) -> bool:
    if node.is_comment_node:
        comment = node.comment_content or ""
        return "[if " not in comment and len(comment.split()) >= _SENTENCE_WORDS
    if node.tag == "template":
        return True
    return node.tag not in MACHINERY and _has_words(node.text())
