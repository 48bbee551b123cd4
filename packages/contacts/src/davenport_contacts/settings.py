"""The CARDDAV_* settings."""

from typing import Annotated, ClassVar

from annotated_types import Ge, Le

from davenport import AllowList
from davenport_dav import DavSettings


class CardDavSettings(DavSettings):
    allow_list_field: ClassVar[str] = "addressbooks"
    default_field: ClassVar[str] = "default_addressbook"

    addressbooks: AllowList = None
    default_addressbook: str = ""
    max_contacts: Annotated[int, Ge(1), Le(500)] = 100
    """The `limit` of a call that gives none."""
