"""A vCard or iCalendar file as a tree of lines, and edits that touch only what they name.

`bytes(parse(data)) == data` for any input, however broken. Components are immutable: an edit
returns a new one that shares every untouched line with the old.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

from davenport import TooLarge
from davenport_dav.lines import CRLF, Line

MAX_BYTES = 32 * 2**20
MAX_LINES = 500_000
MAX_SEPARATORS = 1_000_000
"""Commas and semicolons, each of which makes a value or a parameter. Inline files have none."""
MAX_DEPTH = 16

type Child = Line | Component

# A row with its folds, and any blank rows after it. Rows may end in CRLF, LF or CR.
_LOGICAL_LINE = re.compile(rb"(?=.)[^\r\n]*+(?:[\r\n]++[ \t][^\r\n]*+)*+[\r\n]*+", re.DOTALL)
_ENDING = re.compile(rb"\r\n|\n|\r(?![\r\n])")
_LAST_SOFT_BREAK = re.compile(rb"=[ \t]*+(?:\r*+\n|\r)\Z")


@dataclass(frozen=True, slots=True, eq=False)
class Component:
    """All between a BEGIN and its END, or a whole file, whose name is "".

    Names are asked for in upper case.
    """

    name: str
    children: tuple[Child, ...]
    begin: bytes = field(default=b"", repr=False)
    end: bytes = field(default=b"", repr=False)
    _first: dict[str, Line | None] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def new(cls, name: str, *children: Child) -> Self:
        return cls(name, children, Line.new("BEGIN", name).raw, Line.new("END", name).raw)

    def __bytes__(self) -> bytes:
        *rows, last = [row for row in self._rows() if row] or [b""]
        # A file's last row may lack its ending, and an edit may have put something after it.
        ended = (b"\n", b"\r", codecs.BOM_UTF8)
        return b"".join(row if row.endswith(ended) else row + self._ending for row in rows) + last

    def lines(self, *names: str) -> list[Line]:
        """This component's own lines with one of the names or, given none, all readable ones."""
        return [
            child
            for child in self.children
            if (child.name in names if names else child.name) and isinstance(child, Line)
        ]

    def line(self, name: str) -> Line | None:
        """The first such line. It is remembered, since a series asks once for each occurrence."""
        if name not in self._first:
            for child in self.children:
                if child.name == name and isinstance(child, Line):
                    return self._first.setdefault(name, child)
        return self._first.setdefault(name, None)

    def text(self, name: str) -> str:
        """The text of the first such line, or ""."""
        return line.text if (line := self.line(name)) else ""

    def value(self, name: str) -> str:
        """The value of the first such line, trimmed, or ""."""
        return line.value.strip() if (line := self.line(name)) else ""

    def components(self, *names: str) -> list[Component]:
        return [
            child
            for child in self.children
            if isinstance(child, Component) and (not names or child.name in names)
        ]

    def component(self, name: str) -> Component | None:
        return next(iter(self.components(name)), None)

    def walk(self, *names: str) -> Iterator[Component]:
        """The components with one of the names at any depth, in file order."""
        for child in self.components():
            if not names or child.name in names:
                yield child
            yield from child.walk(*names)

    def add(self, *added: Child) -> Self:
        """Append components, and put lines before the first component, as RFC 5545 orders them."""
        adopted = [self._adopt(child) for child in added]
        lines = [child for child in adopted if isinstance(child, Line)]
        components = [child for child in adopted if isinstance(child, Component)]
        # In a vCard 2.1, a nested card is the value of the line before it.
        nested = self.components() if self.name != "VCARD" else []
        at = self.children.index(nested[0]) if nested else len(self.children)
        children = (*self.children[:at], *lines, *self.children[at:], *components)
        return replace(self, children=children)

    def replace(self, old: Child, *new: Child) -> Self:
        """Put `new` in the place of this very line or component, at any depth."""
        for at, child in enumerate(self.children):
            if child is old:
                middle = [self._adopt(each) for each in new]
            elif isinstance(child, Component) and child._holds(old):
                middle = [child.replace(old, *new)]
            else:
                continue
            return replace(self, children=(*self.children[:at], *middle, *self.children[at + 1 :]))
        raise LookupError(f"{old.name} is not part of this {self.name or 'file'}")

    def remove(self, *removed: Child) -> Self:
        """Leave out these very lines or components, at any depth."""
        gone = set(removed)
        kept = (child for child in self.children if child not in gone)
        children = (child if isinstance(child, Line) else child.remove(*gone) for child in kept)
        pruned = tuple(children)
        return self if pruned == self.children else replace(self, children=pruned)

    def without(self, *names: str) -> Self:
        """Leave out this component's own lines and components with one of the names."""
        return self.remove(*(child for child in self.children if child.name in names))

    def set(self, name: str, *lines: Line) -> Self:
        """Make `lines` the only ones of that name, where the first of them stood."""
        if old := self.lines(name):
            rest = self.remove(*old[1:]) if old[1:] else self
            return rest.replace(old[0], *lines)
        return self.add(*lines)

    def set_text(self, name: str, text: str | None) -> Self:
        """Change the first such line's text, keeping its parameters. None or "" removes all."""
        if not text:
            return self.set(name)
        if line := self.line(name):
            return self if line.text == text else self.replace(line, line.with_text(text))
        return self.add(Line.of_text(name, text))

    def _holds(self, wanted: Child) -> bool:
        return wanted in self.children or any(each._holds(wanted) for each in self.components())

    def _rows(self) -> Iterator[bytes]:
        yield self.begin
        for child in self.children:
            if isinstance(child, Line):
                yield child.raw
            else:
                yield from child._rows()
        yield self.end

    @property
    def _ending(self) -> bytes:
        return next((found[0] for row in self._rows() if (found := _ENDING.search(row))), CRLF)

    def _adopt(self, child: Child) -> Child:
        """Give a newcomer this file's line ending."""
        ending = self._ending
        if ending == CRLF or CRLF not in bytes(child) or child in self.children:
            return child
        if isinstance(child, Line):
            return Line(child.raw.replace(CRLF, ending))
        children = tuple(map(self._adopt, child.children))
        begin, end = child.begin.replace(CRLF, ending), child.end.replace(CRLF, ending)
        return Component(child.name, children, begin, end)


@dataclass(slots=True)
class _Open:
    name: str
    begin: bytes
    children: list[Child] = field(default_factory=list)


def parse(data: bytes) -> Component:
    """Read a file. A missing END is forgiven, and a line that makes no sense is kept unread."""
    if len(data) > MAX_BYTES:
        raise TooLarge(f"The item is larger than {MAX_BYTES >> 20} MB.")
    if len(data) > MAX_SEPARATORS and data.count(b",") + data.count(b";") > MAX_SEPARATORS:
        raise TooLarge(f"The item has more than {MAX_SEPARATORS:,} values and parameters.")
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    stack = [_Open("", mark)]

    def close(depth: int, end: bytes = b"") -> None:
        while len(stack) > depth:
            done = stack.pop()
            last = end if len(stack) == depth else b""
            stack[-1].children.append(Component(done.name, tuple(done.children), done.begin, last))

    for line in _read_lines(data[len(mark) :]):
        if line.name not in ("BEGIN", "END") or not (name := line.value.strip().upper()):
            stack[-1].children.append(line)
            continue
        depth = max((at for at, each in enumerate(stack) if each.name == name), default=0)
        if line.name == "BEGIN":
            # Only vCard 2.1's AGENT nests a component in its own kind; otherwise an END was lost.
            if depth and [each.name for each in stack[-1].children[-1:]] != ["AGENT"]:
                close(depth)
            if len(stack) > MAX_DEPTH:
                raise TooLarge(f"The item nests more than {MAX_DEPTH} components.")
            stack.append(_Open(name, line.raw))
        elif depth:
            close(depth, line.raw)
        else:
            stack[-1].children.append(line)
    close(1)
    return Component("", tuple(stack[0].children), mark)


def _read_lines(data: bytes) -> Iterator[Line]:
    """Logical lines, with the rows that vCard 2.1 continues without indenting them."""
    current: Line | None = None
    rows: list[bytes] = []
    for count, found in enumerate(_LOGICAL_LINE.finditer(data)):
        if count == MAX_LINES:
            raise TooLarge(f"The item has more than {MAX_LINES:,} lines.")
        line = Line(found[0])
        if current and _continues(current, rows[-1], line):
            rows.append(line.raw)
            continue
        if current:
            yield current if len(rows) == 1 else Line(b"".join(rows))
        current, rows = line, [line.raw]
    if current:
        yield current if len(rows) == 1 else Line(b"".join(rows))


def _continues(current: Line, last_row: bytes, following: Line) -> bool:
    if current.is_quoted_printable and _LAST_SOFT_BREAK.search(last_row):
        # Android ends some values with a soft break, even the card's last.
        return following.raw.strip().upper() != b"END:VCARD"
    return not following.name and current.is_base64 and b":" not in following.raw
