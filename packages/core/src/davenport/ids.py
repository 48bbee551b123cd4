"""Derived identifiers: the same parts give the same id in every process and release."""

import hashlib
from string import ascii_lowercase


def digest(*parts: str | int, length: int) -> str:
    """Hash the parts to lower-case letters, which cost few tokens and never read as a number."""
    joined = "\0".join(map(str, parts)).encode("utf-8", "surrogatepass")
    number = int.from_bytes(hashlib.blake2b(joined, digest_size=20).digest())
    letters = []
    for _ in range(length):
        number, index = divmod(number, 26)
        letters.append(ascii_lowercase[index])
    return "".join(letters)
