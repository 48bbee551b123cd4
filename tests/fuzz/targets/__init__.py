"""What is fuzzed. Each module has `check(data)`, `SEEDS` to start from and `WORDS` to splice in."""

from importlib import import_module
from pathlib import Path

NAMES = ("imap", "content_lines", "ids", "sanitizer", "mime")
DATA = Path(__file__).parents[2] / "data"


def load(name):
    return import_module(f"{__name__}.{name}")


def cases(*patterns):
    paths = (path for pattern in patterns for path in sorted((DATA / "cases").glob(pattern)))
    return [path.read_bytes() for path in paths]


def storable(*values):
    """SQLite takes 64-bit integers and real Unicode. One value beyond that fails a whole batch."""
    for value in values:
        if isinstance(value, str):
            value.encode()
        elif isinstance(value, int):
            assert -(2**63) <= value < 2**63
        elif isinstance(value, list | tuple | set | frozenset):
            storable(*value)
