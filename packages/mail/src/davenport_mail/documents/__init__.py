"""The text of a file. Binary formats are parsed in a child process with time and memory caps."""

import asyncio
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath

from davenport import InvalidInput, html_to_text, missing_extra, run_capped, topics
from davenport_mail.documents.invitations import calendar_text
from davenport_mail.mime.body import html_source
from davenport_mail.mime.charsets import to_text

SECONDS = 20
MEGABYTES = 1024
MAX_CHARACTERS = 2_000_000

# Senders' labels are often `application/octet-stream`, so the content decides where it can.
_IMAGES = {b"\x89PNG\r\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF87a": "gif", b"GIF89a": "gif"}
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Document:
    text: str
    hid_text: bool = False
    cut: bool = False


def image_type(content: bytes) -> str | None:
    """The type of a picture in one of the formats that models take."""
    if content[:4] == b"RIFF" and content[8:12] == b"WEBP":
        return "image/webp"
    return next(
        (f"image/{kind}" for mark, kind in _IMAGES.items() if content.startswith(mark)), None
    )


async def read_document(file: topics.File, charset: str = "") -> Document:
    if reader := _binary_reader(file):
        found = await run_capped(
            extract, reader, file.content, seconds=SECONDS, megabytes=MEGABYTES
        )
        text, hid_text = str(found[0]), bool(found[1])
    else:
        text, hid_text = await asyncio.to_thread(_plain, file, charset)
    return Document(text[:MAX_CHARACTERS], hid_text, cut=len(text) > MAX_CHARACTERS)


def extract(reader: str, content: bytes) -> tuple[str, bool]:
    """Runs in the child. A reader yields pieces of text, and None in place of hidden text."""
    try:
        module = import_module(f"{__name__}.{reader}")
    except ModuleNotFoundError as error:
        raise missing_extra("documents", error) from None
    pieces, length, hid_text = [], 0, False
    for piece in module.read(content):
        if piece is None:
            hid_text = True
            continue
        pieces.append(piece)
        if (length := length + len(piece)) > MAX_CHARACTERS:
            break
    return "".join(pieces).strip("\n"), hid_text


def unreadable() -> InvalidInput:
    return InvalidInput(
        "There is no reader for this kind of file. Save it with mail_save_attachment."
    )


def _binary_reader(file: topics.File) -> str | None:
    if file.content.startswith(_ZIP):
        return "office"
    if file.content.startswith(_COMPOUND_FILE):
        return "sheets"
    labelled = file.type == "application/pdf" or file.name.lower().endswith(".pdf")
    return "pdf" if b"%PDF-" in file.content[: 1024 if labelled else 5] else None


def _plain(file: topics.File, charset: str) -> tuple[str, bool]:
    wide = charset.startswith("utf-16") or file.content.startswith(_UTF16_MARKS)
    if b"\0" in file.content[:8192] and not wide:
        raise unreadable()
    suffix = PurePath(file.name).suffix.lower()
    if file.type == "text/html" or suffix in (".html", ".htm"):
        visible = html_to_text(html_source(file.content, charset))
        return visible.text, visible.hid_text
    if file.content[:64].lstrip(b"\xef\xbb\xbf \r\n").upper().startswith(b"BEGIN:VCALENDAR"):
        return calendar_text(file.content, charset), False
    return to_text(file.content, charset).replace("\r\n", "\n"), False
