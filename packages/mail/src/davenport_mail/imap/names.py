"""Folder names on the wire: modified UTF-7 (RFC 3501, 5.1.3)."""

import re
from base64 import b64decode, b64encode

_NEEDS_SHIFT = re.compile(r"&|[^ -~]+")
_SHIFTED = re.compile(r"&([A-Za-z0-9+,]*)-")


def encode_name(name: str) -> bytes:
    def shift(found: re.Match[str]) -> str:
        data = b"" if found[0] == "&" else found[0].encode("utf-16-be", "replace")
        return f"&{b64encode(data, b'+,').decode().rstrip('=')}-"

    return _NEEDS_SHIFT.sub(shift, name).encode()


def decode_name(wire: bytes) -> str:
    """What is not modified UTF-7 stays as it is: some servers send UTF-8, or a bare `&`."""

    def unshift(found: re.Match[str]) -> str:
        try:
            return b64decode(found[1] + "==", b"+,").decode("utf-16-be") or "&"
        except ValueError:
            return found[0]

    return _SHIFTED.sub(unshift, wire.decode(errors="replace"))
