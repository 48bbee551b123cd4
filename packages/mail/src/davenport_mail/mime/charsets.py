"""Bytes to text: by their label if they have one, else as UTF-8, else as a detector reads them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

import webencodings

MAX_GUESSES = 12

_guesses: ContextVar[list[str]] = ContextVar("guesses")


def to_text(data: bytes, label: str = "") -> str:
    """Labels mean what they mean to a browser, so gb2312 is GBK and latin1 is Windows-1252."""
    if label == "iso-2022-jp" and b"\x1b(I" not in data:
        # Python's codec lacks the ① and № that Windows adds. JIS X 0213 has them in the same row.
        data = data.replace(b"\x1b$B", b"\x1b$(Q").replace(b"\x1b(J", b"\x1b(B")
        return data.decode("iso2022_jp_2004", "replace")
    if encoding := _encoding(label):
        return str(webencodings.decode(data, encoding, "replace")[0])
    if label.endswith("utf-7"):  # Browsers dropped it; Exchange writes its bounces in it.
        return data.decode("utf-7", "replace").encode(errors="replace").decode()
    try:
        return data.decode("utf-8-sig")  # RFC 6532 makes UTF-8 the default.
    except UnicodeDecodeError:
        return data.decode(_guess(data), "replace")


def to_bytes(text: str, label: str) -> bytes:
    return bytes(webencodings.encode(text, _encoding(label) or "utf-8", "replace"))


@contextmanager
def few_guesses() -> Iterator[None]:
    """A guess takes about a millisecond, and one message's headers can ask for 50,000.

    Within this block, the last of MAX_GUESSES stands for all later ones.
    """
    token = _guesses.set(_guesses.get([]))
    try:
        yield
    finally:
        _guesses.reset(token)


def _guess(data: bytes) -> str:
    import chardet

    if len(guesses := _guesses.get([])) < MAX_GUESSES:
        found = chardet.detect(
            data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data)
        )
        guesses.append(found["encoding"] or "cp1252")
    return guesses[-1]


@lru_cache(maxsize=256)
def _encoding(label: str) -> webencodings.Encoding | None:
    # Servers report "us-ascii" for a part that has no label.
    return None if label in ("us-ascii", "ascii") else webencodings.lookup(label)
