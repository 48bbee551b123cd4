"""All that differs between CardDAV (RFC 6352) and CalDAV (RFC 4791), as a table."""

from dataclasses import dataclass

from davenport_dav import names
from davenport_dav.names import CAL, CARD


@dataclass(frozen=True, slots=True)
class Service:
    name: str
    collection_noun: str
    item_noun: str
    default_setting: str
    media_type: str
    extension: str
    resource_type: str
    home_set: str
    multiget: str
    data: str
    description: str
    details: tuple[str, ...] = ()


CARDDAV = Service(
    name="carddav",
    collection_noun="address book",
    item_noun="contact",
    default_setting="CARDDAV_DEFAULT_ADDRESSBOOK",
    media_type="text/vcard",
    extension=".vcf",
    resource_type=CARD + "addressbook",
    home_set=CARD + "addressbook-home-set",
    multiget=CARD + "addressbook-multiget",
    data=CARD + "address-data",
    description=CARD + "addressbook-description",
)

CALDAV = Service(
    name="caldav",
    collection_noun="calendar",
    item_noun="calendar entry",
    default_setting="CALDAV_DEFAULT_CALENDAR",
    media_type="text/calendar",
    extension=".ics",
    resource_type=CAL + "calendar",
    home_set=CAL + "calendar-home-set",
    multiget=CAL + "calendar-multiget",
    data=CAL + "calendar-data",
    description=CAL + "calendar-description",
    details=(names.COMPONENTS, names.COLOR, names.TIMEZONE),
)
