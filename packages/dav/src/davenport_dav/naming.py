"""Which address books or calendars a call means by an id, a name or a path."""

from collections.abc import Iterable, Sequence
from types import TracebackType
from typing import Self

from davenport import InvalidInput, NotFound, quoted
from davenport_dav.collections import Collection
from davenport_dav.hrefs import last_segment, path_of
from davenport_dav.service import Service
from davenport_dav.spelling import as_typed


def is_at(url: str, address: str) -> bool:
    """Whether a URL, a path or a last path segment means the collection at `url`."""
    if address.startswith("/") or "://" in address:
        return path_of(address) == path_of(url)
    return last_segment(url) in (address.rstrip("/"), path_of(address))


def named(collections: Sequence[Collection], name: str) -> list[Collection]:
    """What a name means, by the first way that fits: id, address, display name."""
    name = name.strip()
    by_id = [each for each in collections if each.id == name]
    by_name = [each for each in collections if each.name == name]
    by_address = [each for each in collections if is_at(each.url, name)]
    # A word that is one's display name and another's path segment is ambiguous, so both count.
    exact = list(dict.fromkeys(by_name + by_address))
    return by_id or exact or [each for each in collections if as_typed(each.name) == as_typed(name)]


def choose(service: Service, collections: Sequence[Collection], name: str | None) -> Collection:
    """The one collection that is named or, with no name, the one that a new item belongs in."""
    noun = service.collection_noun
    if name:
        found = named(collections, name)
    else:
        found = [each for each in collections if not each.read_only]
        found = [each for each in found if each.default] or found
    if len(found) == 1:
        return found[0]
    if found and name:
        raise InvalidInput(f"Several {noun}s have that name. Give one's id: {_offer(found)}.")
    if found:
        raise InvalidInput(
            f"Say which {noun}, by name or id: {_offer(found)}. "
            f"Setting {service.default_setting} makes one the default."
        )
    problem = f"No such {noun} can be used here" if name else f"No {noun} can take this"
    raise NotFound(f"{problem}. There are: {_offer(collections)}.")


class Selection:
    """The collections that a call names, looked for in every account that it reads.

    Leaving the `with` block raises NotFound for a name that no account had.
    """

    def __init__(self, names: Iterable[str] | None) -> None:
        self.names = [name for name in names or () if name.strip()]
        self._found: set[str] = set()
        self._offered: list[Collection] = []
        self._unanswered = 0

    def __bool__(self) -> bool:
        return bool(self.names)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        unknown = [name for name in self.names if name not in self._found]
        if unknown and kind is None and self._unanswered <= 0:
            raise NotFound(f"Nothing is called {unknown[0]!r}. There are: {_offer(self._offered)}.")

    def pick(self, collections: Sequence[Collection]) -> list[Collection]:
        if not self.names:
            return list(collections)
        return list(dict.fromkeys(each for name in self.names for each in named(collections, name)))

    def expect(self) -> None:
        """One more account is asked. Until it answers, it might have any of the names."""
        self._unanswered += 1

    def note(self, collections: Sequence[Collection]) -> None:
        """Record what one account has."""
        self._unanswered -= 1
        self._offered += collections
        self._found.update(name for name in self.names if named(collections, name))


def _offer(collections: Sequence[Collection]) -> str:
    return ", ".join(f"{quoted(each.name)} ({each.id})" for each in collections) or "none"
