"""Write what is visible as compact text: paragraphs, lists, quotes and rows of data."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from davenport.untrusted.html.elements import BLOCKS, HEADINGS, LISTS, PARAGRAPHS
from davenport.untrusted.html.links import Links
from davenport.untrusted.html.pruning import Element
from davenport.untrusted.html.values import length
from davenport.untrusted.invisible import strip_invisible

_MAX_INDENT = 10  # Levels of quotes or lists; deeper ones would multiply the text's size.
_MAX_SPAN = 20
_MAX_LABEL = 300


class _Line(NamedTuple):
    after_gap: bool
    quotes: int
    text: str


@dataclass(slots=True)
class _Table:
    layout: bool
    headed: bool = False
    cells: list[int] = field(default_factory=list)  # The open row's cells, by their first line.


class TextWriter:
    def __init__(self, links: Links) -> None:
        self._links = links
        self._lines: list[_Line] = []
        self._pieces: list[str] = []  # Of the line being written.
        self._verbatim = False
        self._gap = False
        self._bullet = ""
        self._quotes = 0
        self._lists: list[int | None] = []  # Each open list's next number.
        self._tables: list[_Table] = []
        self._label: list[str] | None = None

    def result(self) -> str:
        self._end_line()
        out: list[str] = []
        above = 0
        for after_gap, quotes, text in self._lines:
            if after_gap and out:
                out.append(("> " * min(quotes, above)).rstrip())
            out.append("> " * quotes + text)
            above = quotes
        return "\n".join(out)

    def text(self, text: str, *, preformatted: bool) -> None:
        if self._label is not None:
            self._label.append(text)
        if not preformatted:
            self._pieces.append(text)
            return
        for number, line in enumerate(text.split("\n")):
            if number:
                self._break()
            self._pieces.append(line)
            self._verbatim = True

    def open(self, element: Element) -> None:
        tag = element.tag
        if tag == "br":
            self._break()
        elif tag == "a":
            self._label = []
        elif tag == "img":
            # Mail programs draw emoji as pictures. Any other description is not on the screen.
            alt = element.attributes.get("alt") or ""
            self._pieces.append(alt if len(alt) < 8 and not any(map(str.isalnum, alt)) else " ")
        elif tag == "input" and element.attributes.get("type") in ("submit", "button"):
            self._pieces.append(f" {element.attributes.get('value') or ''} ")
        self._edge(element)
        if tag in BLOCKS:
            self._open_block(element)

    def close(self, element: Element) -> None:
        tag = element.tag
        if tag == "a":
            self._close_link(element)
        self._edge(element)
        if tag == "tr" and self._tables:
            self._close_row(self._tables[-1])
        elif tag == "table":
            self._tables.pop()
        elif tag == "blockquote":
            self._quotes -= 1
        elif tag in LISTS:
            self._lists.pop()
        elif tag == "li" or tag in HEADINGS:
            self._bullet = ""

    def _edge(self, element: Element) -> None:
        tag, _, style = element
        display = style.get("display")
        if tag in BLOCKS or display == "block":
            if display == "inline" and tag == "div":
                return
            self._end_line()
            if tag in PARAGRAPHS and not self._lists:
                # Word writes every line as a paragraph without margins.
                self._gap |= tag != "p" or length(style.get("margin-bottom", "")) != 0
        elif display == "inline-block" or tag == "button":
            self._pieces.append(" ")

    def _open_block(self, element: Element) -> None:
        tag, attributes, _ = element
        if tag in ("td", "th") and self._tables:
            table = self._tables[-1]
            table.headed |= tag == "th"
            span = min(_number(attributes.get("colspan")), _MAX_SPAN)
            table.cells += [len(self._lines)] * max(span, 1)
        elif tag == "table":
            if self._tables:
                self._tables[-1].layout = True
            self._tables.append(_Table(layout=attributes.get("role") in ("presentation", "none")))
        elif tag == "blockquote":
            self._quotes += 1
        elif tag in LISTS:
            self._lists.append(_number(attributes.get("start")) if tag == "ol" else None)
        elif tag == "li":
            self._bullet = "  " * min(len(self._lists) - 1, _MAX_INDENT) + self._next_bullet()
        elif tag in HEADINGS:
            self._bullet = self._bullet or "# "

    def _next_bullet(self) -> str:
        if not self._lists or (number := self._lists[-1]) is None:
            return "- "
        self._lists[-1] = number + 1
        return f"{number}. "

    def _close_link(self, element: Element) -> None:
        label = " ".join(strip_invisible("".join(self._label or ())).split())
        self._label = None
        if note := self._links.note(label[:_MAX_LABEL], element.attributes.get("href")):
            self._pieces.append(f" {note}")

    def _close_row(self, table: _Table) -> None:
        """Put a row on one line, unless its cells are a page's columns."""
        starts, table.cells = table.cells, []
        if len(starts) < 2 or starts[0] == len(self._lines):
            return
        spans = list(pairwise([*starts, len(self._lines)]))
        if (table.layout or not table.headed) and any(end - start > 1 for start, end in spans):
            return
        cells = ["; ".join(line.text for line in self._lines[start:end]) for start, end in spans]
        if table.layout or (not table.headed and sum(map(bool, cells)) < 2):
            cells = [cell for cell in cells if cell]
        first = self._lines[starts[0]]
        self._lines[starts[0] :] = [_Line(False, first.quotes, " | ".join(cells).strip())]
        self._gap = False

    def _break(self) -> None:
        if not self._end_line():
            self._gap = True

    def _end_line(self) -> bool:
        if not self._pieces:
            return False
        raw, verbatim = "".join(self._pieces), self._verbatim
        self._pieces, self._verbatim = [], False
        if not (text := strip_invisible(raw)).strip():
            self._gap |= "\xa0" in text and not self._tables  # Word's empty line
            return False
        text = text.rstrip() if verbatim else " ".join(text.split())
        self._lines.append(_Line(self._gap, min(self._quotes, _MAX_INDENT), self._bullet + text))
        self._gap, self._bullet = False, ""
        return True


def _number(attribute: str | None) -> int:
    return int(attribute) if attribute and attribute.isdecimal() and len(attribute) < 10 else 1
