"""Undo mail's encodings: charsets, transfer encodings and the encoded words of headers."""

import binascii
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

import webencodings

ENCODED_WORD = r"=\?([^?\s]{0,60})\?([bq])\?([^?]*+)\?="
MAX_GUESSES = 12

_guesses: ContextVar[list[str]] = ContextVar("guesses")
_WORD = re.compile(ENCODED_WORD, re.IGNORECASE)
_NOT_BASE64 = re.compile(rb"[^A-Za-z0-9+/]+")
_FOOTER = re.compile(rb"\n[^\n]*?[^A-Za-z0-9+/=\s]")


def to_text(data: bytes, charset: str = "") -> str:
    """Labels mean what they mean to a browser, so gb2312 is GBK and latin1 is Windows-1252."""
    if charset == "iso-2022-jp" and b"\x1b(I" not in data:
        # Python's codec lacks the ① and № that Windows adds. JIS X 0213 has them in the same row.
        data = data.replace(b"\x1b$B", b"\x1b$(Q").replace(b"\x1b(J", b"\x1b(B")
        return data.decode("iso2022_jp_2004", "replace")
    if encoding := _encoding(charset):
        text: str = webencodings.decode(data, encoding, "replace")[0]
        return text
    if charset.endswith("utf-7"):  # Browsers dropped it; Exchange writes its bounces in it.
        return data.decode("utf-7", "replace").encode(errors="replace").decode()
    try:
        return data.decode("utf-8-sig")  # RFC 6532 makes UTF-8 the default.
    except UnicodeDecodeError:
        return _guessed(data)


@contextmanager
def few_guesses() -> Iterator[None]:
    """Guessing a charset takes milliseconds, and one message's headers can ask for it 50,000 times.

    Within this block, the last of MAX_GUESSES stands for all later ones.
    """
    token = _guesses.set(_guesses.get([]))
    try:
        yield
    finally:
        _guesses.reset(token)


def _guessed(data: bytes) -> str:
    from charset_normalizer import from_bytes

    if len(guesses := _guesses.get([])) == MAX_GUESSES:
        return data.decode(guesses[-1], "replace").encode(errors="replace").decode()
    best = from_bytes(data).best()
    guesses.append(best.encoding if best else "utf-8")
    return str(best or data.decode(errors="replace"))


@lru_cache(maxsize=256)
def _encoding(charset: str) -> webencodings.Encoding | None:
    # Servers report "us-ascii" for a part that has no label.
    return None if charset in ("us-ascii", "ascii") else webencodings.lookup(charset)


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
        payload = webencodings.encode(word[3], _encoding(label) or "utf-8", "replace")
        is_base64 = word[2] in "bB"
        pending += _from_base64(payload) if is_base64 else binascii.a2b_qp(payload, header=True)
        position = word.end()
    return " ".join("".join((*pieces, to_text(pending, charset), text[position:])).split())
