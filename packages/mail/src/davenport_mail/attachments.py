"""Attachments by id: as files, and as what a model can take in.

An id is its message's, then `.` and a part number; each `-` leads into an attached message. A
message's own id stands for the whole message as a file.
"""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from davenport import Accounts, Image, InvalidInput, NotFound, TooLarge, excerpt, topics
from davenport_mail.contents import WantedParts, fetch_content, fetch_raw
from davenport_mail.documents import image_type, read_document
from davenport_mail.ids import Place, split_id
from davenport_mail.imap import items
from davenport_mail.locating import locate
from davenport_mail.mailbox import Mailbox
from davenport_mail.mime import MAX_RAW_BYTES, Layout, Part, body_text, parse_message
from davenport_mail.mime.parts import MAX_DEPTH
from davenport_mail.mime.replies import described
from davenport_mail.reading import attachments_of
from davenport_mail.results.reading import Opened

MAX_FILE_BYTES = 50 << 20
MAX_IMAGE_BYTES = 3_750_000
"""5 MB in base64, which is the most that models take."""

_PATH = re.compile(rf"(?:[0-9.]+(?:-[0-9.]+){{0,{MAX_DEPTH}}})?")
_MESSAGES = ("message/rfc822", "message/global")

# So that turning a page neither downloads nor parses the file again.
_last_opened: WeakKeyDictionary[Mailbox, Opened] = WeakKeyDictionary()


@dataclass(frozen=True)
class Attached:
    file: topics.File
    charset: str = ""


def is_attachment_id(id: str) -> bool:
    message_id, _, path = id.strip().partition(".")
    return bool(split_id(message_id) and _PATH.fullmatch(path))


async def fetch_attachment(mails: Accounts[Mailbox], id: str) -> Attached:
    return await _fetch(*await _resolve(mails, id))


async def fetch_attachments(mails: Accounts[Mailbox], ids: Sequence[str]) -> list[Attached]:
    """Attachments and staged files, one at a time, so that too much is refused early."""
    found: list[Attached] = []
    for id in ids:
        if is_attachment_id(id):
            found.append(await fetch_attachment(mails, id))
        else:
            file = await mails.context.files.staged(id)
            found.append(Attached(file, "utf-8" if _is_utf8(file.content) else ""))
        if sum(len(each.file.content) for each in found) > MAX_FILE_BYTES:
            raise _too_large()
    return found


async def open_attachment(mails: Accounts[Mailbox], id: str, offset: int) -> Opened:
    mail, place, path = await _resolve(mails, id)
    opened = _last_opened.get(mail)
    if not (opened and opened.id == id and await mail.fetch({place: [items.FLAGS]})):
        opened = await _open(await _fetch(mail, place, path), id)
        if opened.image:
            return opened
        _last_opened[mail] = opened
    page = excerpt(opened.text, offset)
    return replace(opened, text=page.text, next_offset=page.next_offset)


def attached(part: Part, section: bytes) -> Attached:
    return Attached(topics.File(part.filename, part.type, part.decode(section)), part.charset)


def check_size(parts: Sequence[Part]) -> None:
    too_large = sum(part.decoded_size() for part in parts) > MAX_FILE_BYTES
    if too_large or any(part.size > MAX_RAW_BYTES for part in parts):
        raise _too_large()


def _too_large() -> TooLarge:
    return TooLarge(f"One call takes at most {MAX_FILE_BYTES >> 20} MB of files.")


def _is_utf8(content: bytes) -> bool:
    return len(content.decode(errors="ignore").encode()) == len(content)


async def _resolve(mails: Accounts[Mailbox], id: str) -> tuple[Mailbox, Place, list[str]]:
    if not is_attachment_id(id):
        raise _unknown()
    message_id, _, path = id.strip().partition(".")
    return *await locate(mails, message_id), path.split("-") if path else []


async def _fetch(mail: Mailbox, place: Place, path: Sequence[str]) -> Attached:
    if not path:
        return Attached(topics.File("message.eml", _MESSAGES[0], (await fetch_raw(mail, place))[0]))
    wanted = WantedParts(lambda layout: [_part(layout, path[0])], MAX_RAW_BYTES)
    content = await fetch_content(mail, place, wanted)

    def descend() -> Attached:
        found = attached(_part(content.layout, path[0]), content.sections.get(path[0], b""))
        for number in path[1:]:
            inner = parse_message(found.file.content)
            found = attached(_part(inner.layout, number), inner.sections[number])
        return found

    return await asyncio.to_thread(descend)


def _part(layout: Layout, number: str) -> Part:
    if not (part := next((p for p in layout.attachments if p.number == number), None)):
        raise _unknown()
    check_size([part])
    return part


def _unknown() -> NotFound:
    return NotFound("No attachment has that id. mail_read lists a message's attachments.")


async def _open(found: Attached, id: str) -> Opened:
    file = found.file
    opened = Opened(id=id, name=file.name, type=file.type, bytes=len(file.content))
    if kind := image_type(file.content):
        if len(file.content) > MAX_IMAGE_BYTES:
            raise TooLarge("This picture is over 3.75 MB. Save it with mail_save_attachment.")
        return replace(opened, type=kind, image=Image(kind, file.content))
    if file.type in _MESSAGES or file.name.lower().endswith(".eml"):
        return await asyncio.to_thread(_open_message, opened, file.content)
    document = await read_document(file, found.charset)
    if file.content and not document.text.strip() and not document.hid_text:
        raise InvalidInput(
            "This file has no text; it may be a scan. Save it with mail_save_attachment."
        )
    return replace(
        opened, text=document.text, hidden_text_removed=document.hid_text, truncated=document.cut
    )


def _open_message(opened: Opened, raw: bytes) -> Opened:
    message = parse_message(raw)
    body = body_text(message.layout, message.sections)
    prefix = opened.id + ("-" if "." in opened.id else ".")
    return replace(
        opened,
        text=f"{described(message.headers)}\n\n{body.text}".strip(),
        attachments=attachments_of(message.layout, message.sections, prefix),
        hidden_text_removed=body.hid_text,
        truncated=body.cut,
    )
