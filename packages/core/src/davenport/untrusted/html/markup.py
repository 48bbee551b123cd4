"""Write what is visible as markup, from a list of what may stay: nothing else can get through."""

import re
from html import escape

from davenport.untrusted.html.elements import BLOCKS, MEANINGFUL, VOID
from davenport.untrusted.html.links import target_of
from davenport.untrusted.html.pruning import Element

_NUMERIC_ATTRIBUTES = ("colspan", "rowspan", "start")


class MarkupWriter:
    def __init__(self) -> None:
        self._pieces: list[str] = []

    def result(self) -> str:
        return "".join(self._pieces).strip()

    def text(self, text: str, *, preformatted: bool) -> None:
        self._pieces.append(escape(text if preformatted else re.sub(r"\s+", " ", text), False))

    def open(self, element: Element) -> None:
        if not (tag := _written_as(element.tag)):
            return
        attributes = "".join(
            f' {name}="{value}"'
            for name in _NUMERIC_ATTRIBUTES
            if re.fullmatch(r"[0-9]{1,9}", value := element.attributes.get(name) or "")
        )
        if tag == "a" and (target := target_of(element.attributes.get("href"))):
            attributes = f' href="{escape(target)}"'
        self._pieces.append(f"<{tag}{attributes}>")

    def close(self, element: Element) -> None:
        if (tag := _written_as(element.tag)) and tag not in VOID:
            self._pieces.append(f"</{tag}>")


def _written_as(tag: str) -> str | None:
    return tag if tag in MEANINGFUL else "div" if tag in BLOCKS else None
