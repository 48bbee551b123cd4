"""Which parts of a message are its body, and which are attachments.

Among alternatives the body is the HTML, because that is what the person sees. A plain twin may be
a stub, or may say something else altogether to whatever reads mail for them.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from operator import attrgetter
from typing import Self

from davenport_mail.mime.parts import Multipart, Part

MAX_TEXT_BYTES = 2 << 20
"""Of a body, as stored. What lies beyond is offered as an attachment."""
MAX_TEXT_PARTS = 40

# By how much each is preferred as an alternative.
_TEXT = {
    "text/html": 3,
    "text/plain": 2,
    "text/markdown": 1,
    "text/enriched": 1,
    "text/richtext": 1,
    "message/delivery-status": 1,
}
_OTHER_RENDERINGS = {"text/x-amp-html", "text/watch-html"}
_SIGNATURES = {
    "application/pgp-signature",
    "application/pkcs7-signature",
    "application/x-pkcs7-signature",
}
_values = attrgetter(*(field.name for field in fields(Part)))


@dataclass(frozen=True, slots=True)
class Layout:
    body: tuple[Part, ...] = ()
    attachments: tuple[Part, ...] = ()
    plain: tuple[Part, ...] = ()
    """The body without HTML, for when the HTML shows no text or is past a limit."""
    cut: bool = False
    """Some of the message is past a limit."""
    raw: bool = False
    """The numbers are ours and not the server's: parts must be cut from the whole message."""

    @property
    def texts(self) -> tuple[Part, ...]:
        """The parts to fetch for `body_text`."""
        return self.body + tuple(part for part in self.plain if part not in self.body)

    @property
    def has_attachment(self) -> bool:
        return not all(part.embedded for part in self.attachments)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(part.name for part in self.attachments if part.name)

    def dumps(self) -> str:
        groups = [list(map(_values, group)) for group in (self.body, self.attachments, self.plain)]
        return json.dumps([*groups, self.cut, self.raw], separators=(",", ":"))

    @classmethod
    def loads(cls, text: str) -> Self:
        *groups, cut, raw = json.loads(text)
        body, attachments, plain = (tuple(Part(*values) for values in group) for group in groups)
        return cls(body, attachments, plain, cut, raw)


def lay_out(root: Part | Multipart) -> Layout:
    layout = _walk(root)
    body = layout.body
    if not body:  # Some gateways give the body a file name.
        body = tuple(part for part in layout.attachments[:1] if _is_inline_text(part))
    whole, rest = _within_limits(body)
    return Layout(
        body=whole or rest[:1],
        attachments=layout.attachments
        + tuple(replace(part, embedded=True) for part in rest if not part.name),
        plain=() if layout.plain == layout.body else _within_limits(layout.plain)[0],
        cut=layout.cut or bool(rest),
    )


def _within_limits(parts: tuple[Part, ...]) -> tuple[tuple[Part, ...], tuple[Part, ...]]:
    room = MAX_TEXT_BYTES
    for count, part in enumerate(parts):
        room -= part.size
        if room < 0 or count == MAX_TEXT_PARTS:
            return parts[:count], parts[count:]
    return parts, ()


def _is_inline_text(part: Part) -> bool:
    return part.type in _TEXT and part.disposition != "attachment"


def _walk(node: Part | Multipart) -> Layout:
    if isinstance(node, Part):
        if _is_inline_text(node) and not node.name:
            return Layout(body=(node,), plain=(node,))
        unwanted = node.type in _OTHER_RENDERINGS and not node.name
        return Layout() if unwanted else Layout(attachments=(node,))

    children = node.children
    if node.subtype == "related":
        children = children[:1] + tuple(map(_as_resource, children[1:]))
    elif node.subtype == "signed":
        children = tuple(c for c in children if getattr(c, "type", "") not in _SIGNATURES)
    layouts = [_walk(child) for child in children]
    joined = _join(layouts, node.cut)
    if node.subtype != "alternative" or not layouts:
        return joined
    # Files count from every branch: Apple Mail puts them in the HTML one.
    best = max(reversed(layouts), key=lambda layout: _rank(layout.body))
    plain = next((layout.plain for layout in layouts if _rank(layout.plain) == 2), best.plain)
    return replace(joined, body=best.body, plain=plain)


def _as_resource(node: Part | Multipart) -> Part | Multipart:
    if isinstance(node, Part) and node.type.startswith("image/"):
        return replace(node, embedded=node.disposition != "attachment")
    return node


def _join(layouts: list[Layout], cut: bool) -> Layout:
    return Layout(
        body=tuple(part for layout in layouts for part in layout.body),
        attachments=tuple(part for layout in layouts for part in layout.attachments),
        plain=tuple(part for layout in layouts for part in layout.plain),
        cut=cut or any(layout.cut for layout in layouts),
    )


def _rank(parts: Iterable[Part]) -> int:
    return max((_TEXT[part.type] for part in parts if part.size), default=0)
