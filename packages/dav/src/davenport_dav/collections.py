"""Address books and calendars: what a server says of one, and how people name one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from types import TracebackType
from typing import TYPE_CHECKING, Self
from urllib.parse import quote

from davenport import Forbidden, InvalidInput, Json, NotFound, quoted
from davenport_dav import names
from davenport_dav.hrefs import last_segment, path_of
from davenport_dav.ids import collection_id, item_id
from davenport_dav.service import Service
from davenport_dav.spelling import as_typed

if TYPE_CHECKING:  # Tool modules import this one at start-up, which must not load lxml.
    from davenport_dav.multistatus import Resource

# What Nextcloud builds from other data: accounts, recent correspondents, birthdays, Deck boards.
_GENERATED = ("z-server-generated--", "z-app-generated--", "app-generated--", "contact_birthdays")
_WRITING = {names.DAV + name for name in ("all", "write", "write-content", "bind")}


@dataclass(frozen=True, slots=True)
class Collection:
    """An address book or a calendar. A `subscribed` one keeps its items on some other server."""

    account: str
    id: str
    url: str
    name: str
    description: str = ""
    color: str = ""
    components: tuple[str, ...] = ()
    timezone: str = ""
    read_only: bool = False
    subscribed: bool = False
    generated: bool = False
    default: bool = False

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        return cls(**{**fields, "components": tuple(fields["components"])})

    @property
    def path(self) -> str:
        return quote(path_of(self.url), safe="/@:+") + "/"


@dataclass(frozen=True, slots=True)
class Item:
    """A card or a calendar object, as the server had it during this call."""

    collection: Collection
    href: str
    etag: str
    data: bytes = field(repr=False)

    @property
    def id(self) -> str:
        return item_id(self.collection.id, self.href)

    @property
    def url(self) -> str:
        return self.collection.url + self.href


def properties_of(service: Service) -> tuple[str, ...]:
    # Nextcloud reveals that a calendar is in the trash only if the display name is asked for too.
    common = (names.RESOURCE_TYPE, names.DISPLAY_NAME, names.PRIVILEGES, names.READ_ONLY)
    return (*common, service.description, *service.details)


def read_collection(
    service: Service, resource: Resource, account: str, url: str, *, default: bool
) -> Collection | None:
    """The collection that a response describes, or None if it is not one of this service's."""
    types = resource.tags(names.RESOURCE_TYPE)
    is_calendar = names.COMPONENTS in service.details
    subscribed = is_calendar and names.SUBSCRIBED in types
    if names.DELETED_CALENDAR in types or not (subscribed or service.resource_type in types):
        return None
    generated = last_segment(url).startswith(_GENERATED)
    privileges = resource.tags(names.PRIVILEGES)
    locked = resource.text(names.READ_ONLY) in ("1", "true")
    components = tuple(name.upper() for name in resource.attributes(names.COMPONENTS, "name"))
    return Collection(
        account=account,
        id=collection_id(account, url),
        url=url,
        name=resource.text(names.DISPLAY_NAME) or last_segment(url),
        description=resource.text(service.description),
        color=resource.text(names.COLOR),
        components=components or (names.ENTRY_COMPONENTS if is_calendar else ()),
        timezone=resource.text(names.TIMEZONE),
        read_only=subscribed
        or generated
        or locked
        or bool(privileges and not privileges & _WRITING),
        subscribed=subscribed,
        generated=generated,
        default=default,
    )


def require_writable(collection: Collection) -> None:
    if collection.read_only:
        noun = "calendar" if collection.components else "address book"
        why = "is read-only for this account"
        if collection.subscribed:
            why = "is a subscription, and so is read-only"
        elif collection.generated:
            why = "is made by the server from other data, and so is read-only"
        raise Forbidden(f"The {noun} {collection.id} {why}. Choose another.")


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
