from collections.abc import Sequence


def scan(texts: Sequence[str]) -> set[tuple[str, int]]:
    return set()
