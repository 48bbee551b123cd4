"""Undo mail's transfer encodings, and the encoded words of headers."""

import binascii
import re

from davenport_mail.mime.charsets import to_bytes, to_text

_WORD = re.compile(r"=\?([^?\s]{0,60})\?([bq])\?([^?]*+)\?=", re.IGNORECASE)
_NOT_BASE64 = re.compile(rb"[^A-Za-z0-9+/]+")
_FOOTER = re.compile(rb"\n[^\n]*?[^A-Za-z0-9+/=\s]")


def undo_transfer(data: bytes, encoding: str) -> bytes:
    if encoding == "base64":
        return _from_base64(data)
    if encoding == "quoted-printable":
        return binascii.a2b_qp(data)
    if encoding in ("x-uuencode", "uuencode", "x-uue"):
        return _from_uuencode(data)
    return data


def _from_base64(data: bytes) -> bytes:
    """Also when it is cut short, unpadded, padded line by line or followed by a list's footer."""
    if footer := _FOOTER.search(data, max(0, len(data) - 2000)):
        data = data[: footer.start()]
    pieces = (_NOT_BASE64.sub(b"", piece) for piece in data.split(b"=") if piece)
    return b"".join(
        binascii.a2b_base64((piece[:-1] if len(piece) % 4 == 1 else piece) + b"==")
        for piece in pieces
    )


def _from_uuencode(data: bytes) -> bytes:
    lines = data.partition(b"begin ")[2].partition(b"\nend")[0].splitlines()[1:]
    try:
        # Some encoders pad a line beyond the length that its first character states.
        return b"".join(
            binascii.a2b_uu(line[: (((line[0] - 32) & 63) * 4 + 5) // 3]) for line in lines if line
        )
    except binascii.Error:
        return data


def decode_words(text: str) -> str:
    """A header's text on one line, with its RFC 2047 words decoded."""
    if "=?" not in text:
        return " ".join(text.split())
    # Neighbours are joined as bytes, because senders split a character between two words.
    pieces: list[str] = []
    pending, charset, position = b"", "", 0
    for word in _WORD.finditer(text):
        between, label = text[position : word.start()], word[1].partition("*")[0].lower()
        adjacent = position > 0 and not between.strip()
        if not adjacent or label != charset:
            pieces += to_text(pending, charset), "" if adjacent else between
            pending, charset = b"", label
        payload = to_bytes(word[3], label)
        is_base64 = word[2] in "bB"
        pending += _from_base64(payload) if is_base64 else binascii.a2b_qp(payload, header=True)
        position = word.end()
    return " ".join("".join((*pieces, to_text(pending, charset), text[position:])).split())
