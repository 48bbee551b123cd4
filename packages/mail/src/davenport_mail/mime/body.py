"""A message's body as the text that a person would see."""

import html
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from davenport import TooLarge, html_to_text, visible_html
from davenport_mail.mime.charsets import to_text
from davenport_mail.mime.layout import MAX_TEXT_BYTES, Layout
from davenport_mail.mime.parts import Part

BODY_SECONDS = 1.0
"""Of CPU. HTML's limits hold for one part, and a body may have dozens."""

_META_CHARSET = re.compile(rb"""<meta\s[^<>]*?charset=["']?([\w-]+)""", re.IGNORECASE)
_PICTURE = re.compile(r"<img\s", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*+>")
_BLANK_LINES = re.compile(r"\n{3,}")
_LONG_LINK = re.compile(r"""(https?://[^\s/<>"?#]{1,100}+)[^\s<>"]{80,}+""")


@dataclass(frozen=True, slots=True)
class Body:
    text: str
    hid_text: bool = False
    dropped_links: bool = False
    cut: bool = False
    """Some of it is past a limit, and missing here."""
    has_pictures: bool = False


def body_text(layout: Layout, sections: Mapping[str, bytes], *, links: bool = False) -> Body:
    """The whole body, quotes included. `links` keeps the target of every link in HTML."""
    pieces = _texts(layout.body, sections, links)
    if not any(piece.text for piece in pieces):
        pieces += _texts(layout.plain, sections, links)
    return Body(
        "\n\n".join(piece.text for piece in pieces if piece.text),
        any(piece.hid_text for piece in pieces),
        any(piece.dropped_links for piece in pieces),
        layout.cut or any(piece.cut for piece in pieces),
        any(piece.has_pictures for piece in pieces),
    )


def body_html(layout: Layout, sections: Mapping[str, bytes]) -> str:
    """The body's visible markup. Empty if it has no HTML that shows text, or too much."""
    if not any(part.type == "text/html" for part in layout.body):
        return ""
    try:
        markup = "\n".join(_markup(p, sections.get(p.number, b"")) for p in _in_time(layout.body))
    except TooLarge:
        return ""
    return markup if _TAG.sub("", markup).strip() else ""


def as_markup(text: str) -> str:
    return "<div>{}</div>".format(html.escape(text, quote=False).replace("\n", "<br>\n"))


def html_source(data: bytes, charset: str) -> str:
    """Where the part names no charset, the document may."""
    meta = charset in ("", "us-ascii") and _META_CHARSET.search(data, 0, 2048)
    return to_text(data, meta[1].decode().lower() if meta and not data.isascii() else charset)


def shorten_links(text: str) -> str:
    """Cut each long address back to its host. In plain text these are mostly trackers."""
    return _LONG_LINK.sub(r"\1/…", text)


def _in_time(parts: Iterable[Part]) -> Iterator[Part]:
    deadline = time.thread_time() + BODY_SECONDS
    for count, part in enumerate(parts):
        if count and time.thread_time() >= deadline:
            raise TooLarge("The rest of this body would take too long to read.")
        yield part


def _texts(parts: Iterable[Part], sections: Mapping[str, bytes], links: bool) -> list[Body]:
    pieces = []
    try:
        for part in _in_time(parts):
            pieces.append(_text(part, sections.get(part.number, b""), links))
    except TooLarge:
        pieces.append(Body("", cut=True))
    return pieces


def _text(part: Part, section: bytes, links: bool) -> Body:
    source = _source(part, section)
    if part.type != "text/html":
        lines = source.replace("\r\n", "\n").split("\n")
        if part.wrapping:
            lines = _unwrap(lines, delete_space=part.wrapping == "delsp")
        text = "\n".join([line.rstrip() for line in lines]).strip("\n")
        return Body(_BLANK_LINES.sub("\n\n", text) if "\n\n\n" in text else text)
    try:
        visible = html_to_text(source, links=links)
    except TooLarge:
        return Body("", cut=True)
    pictured = _PICTURE.search(source) is not None
    return Body(visible.text, visible.hid_text, visible.dropped_links, has_pictures=pictured)


def _markup(part: Part, section: bytes) -> str:
    if part.type == "text/html":
        return visible_html(_source(part, section))
    return as_markup(_text(part, section, links=True).text)


def _source(part: Part, section: bytes) -> str:
    decode = html_source if part.type == "text/html" else to_text
    return decode(part.decode(section[:MAX_TEXT_BYTES]), part.charset)


def _unwrap(lines: list[str], *, delete_space: bool) -> list[str]:
    """Join the lines that RFC 3676 wrapped: each ends in a space, within one depth of quoting."""
    paragraphs: list[list[str]] = []
    open_depth = None
    for line in lines:
        text = line.lstrip(">")
        depth = len(line) - len(text)
        text = text.removeprefix(" ")
        if depth != open_depth or text == "-- ":
            paragraphs.append([">" * depth + " " * bool(depth)])
        flows = text.endswith(" ") and text != "-- "
        paragraphs[-1].append(text[:-1] if flows and delete_space else text)
        open_depth = depth if flows else None
    return ["".join(paragraph) for paragraph in paragraphs]
