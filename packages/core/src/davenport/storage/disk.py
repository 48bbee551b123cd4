"""Names the local disk as the cause, so that no server is blamed for it."""

from collections.abc import Iterator
from contextlib import contextmanager

from davenport.errors import Unreachable

ADVICE = "Check the disk's free space, and the folder's permissions."


@contextmanager
def on_disk(what: str) -> Iterator[None]:
    """`what` starts the sentence: `The key`."""
    try:
        yield
    except OSError as error:
        raise Unreachable(f"{what} cannot be used ({error.strerror}). {ADVICE}") from None
