"""What can befall the local files."""

import os
import resource
import shutil
from contextlib import contextmanager


@contextmanager
def full_disk():
    """The kernel lets this process write no byte to any file."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def delete_mirrors(home):
    shutil.rmtree(home / "cache" / "mirror", ignore_errors=True)


def corrupt_mirrors(home):
    """In place, and in all but the first page, so that the file still opens."""
    for pattern in ("*.db", "*.db-wal"):
        for path in (home / "cache" / "mirror").glob(pattern):
            with path.open("r+b") as file:
                size = file.seek(0, os.SEEK_END)
                file.seek(4096)
                file.write(b"\xa5" * (size - 4096))
