"""Sets of UIDs as IMAP writes them: `1:4,9`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched

from davenport_mail.imap.commands import Atom

MAX_UID = 2**32 - 1
PER_COMMAND = 500
"""Keeps a line under the 8,192 octets of RFC 7162, and under every known MESSAGELIMIT."""

_RANGE = re.compile(rb"(\d{1,10})(?::(\d{1,10}))?")


def uid_set(uids: Iterable[int]) -> Atom:
    runs: list[list[int]] = []
    for uid in sorted(set(uids)):
        if runs and runs[-1][1] == uid - 1:
            runs[-1][1] = uid
        else:
            runs.append([uid, uid])
    return Atom(",".join(str(low) if low == high else f"{low}:{high}" for low, high in runs))


def uid_ranges(text: bytes) -> list[range]:
    """Not expanded, since VANISHED may name billions of UIDs that never existed."""
    ends = (sorted((int(first), int(last or first))) for first, last in _RANGE.findall(text))
    return [range(low, high + 1) for low, high in ends]


def batches(uids: Iterable[int]) -> Iterator[Sequence[int]]:
    return batched(uids, PER_COMMAND, strict=False)
