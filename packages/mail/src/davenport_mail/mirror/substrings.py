"""Substring search of any length on the trigram indexes."""

from collections.abc import Iterable, Sequence

_TRIGRAM = 3
_LAST_CHARACTER = "\U0010ffff"


def indexable(texts: Iterable[str]) -> str:
    """No needle holds a line feed, so none spans two texts; and each character starts a trigram."""
    return "\n".join(texts) + "\n" * (_TRIGRAM - 1)


def rows_with(needle: str, index: str, column: str = "") -> tuple[str, Sequence[str]]:
    """A SELECT of the rows that hold the needle, perhaps more than once, and its parameters."""
    if len(needle) >= _TRIGRAM:
        phrase = '"' + needle.replace('"', '""') + '"'
        return f"SELECT rowid FROM {index} WHERE {column or index} MATCH ?", [phrase]
    # MATCH finds nothing this short, and many Chinese and Japanese words are.
    within = f" AND col = '{column}'" if column else ""
    return (
        f"SELECT doc FROM {index}_terms WHERE term >= ? AND term <= ?{within}",
        [needle, needle.ljust(_TRIGRAM, _LAST_CHARACTER)],
    )
