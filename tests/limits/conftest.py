import tracemalloc
from contextlib import contextmanager

import pytest


@pytest.fixture
def memory_under():
    """`with memory_under(5):` fails if Python's heap grows by that many megabytes in the block."""

    @contextmanager
    def watch(megabytes):
        tracemalloc.start()
        try:
            yield
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert peak < megabytes << 20

    return watch
