"""Address books and calendars, and their items: what a server says of them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self
from urllib.parse import quote

from davenport import Forbidden, Json
from davenport_dav import names
from davenport_dav.hrefs import last_segment, path_of
from davenport_dav.ids import collection_id, item_id
from davenport_dav.service import Service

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
