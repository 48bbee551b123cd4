"""What a call may say about a contact. An empty field says nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import MaxLen
from pydantic import AfterValidator, BeforeValidator

from davenport_contacts.model import Day


def _one_line(text: str) -> str:
    if len(text.strip().splitlines()) > 1:
        raise ValueError("must be one line")
    return text.strip()


Short = Annotated[str, MaxLen(512), AfterValidator(_one_line)]
Note = Annotated[str, MaxLen(8192)]


@dataclass(frozen=True)
class NewDetail:
    value: Annotated[str, MaxLen(2048), AfterValidator(_one_line)]
    type: Short = ""


@dataclass(frozen=True)
class NewAddress:
    type: Short = ""
    po_box: Short = ""
    extended: Short = ""
    street: Annotated[str, MaxLen(512)] = ""
    locality: Short = ""
    region: Short = ""
    postal_code: Short = ""
    country: Short = ""

    @property
    def parts(self) -> list[str]:
        place = [self.locality, self.region, self.postal_code, self.country]
        return [self.po_box, self.extended, self.street.strip(), *place]


# Models often give a bare value for a detail, and a whole detail for a value.
_Detail = Annotated[NewDetail, BeforeValidator(lambda v: {"value": v} if isinstance(v, str) else v)]
_Value = Annotated[Short, BeforeValidator(lambda v: v.get("value") if isinstance(v, dict) else v)]
Details = Annotated[Sequence[_Detail], MaxLen(50)]
Values = Annotated[Sequence[_Value], MaxLen(50)]


@dataclass(frozen=True)
class Fields:
    formatted_name: Short = ""
    given_name: Short = ""
    family_name: Short = ""
    additional_names: Short = ""
    name_prefix: Short = ""
    name_suffix: Short = ""
    nickname: Short = ""
    organization: Short = ""
    department: Short = ""
    title: Short = ""
    role: Short = ""
    emails: Details = ()
    phones: Details = ()
    urls: Details = ()
    instant_messaging: Details = ()
    addresses: Annotated[Sequence[NewAddress], MaxLen(20)] = ()
    birthday: Day | None = None
    anniversary: Day | None = None
    note: Note = ""
    categories: Annotated[Sequence[Short], MaxLen(50)] = ()


@dataclass(frozen=True)
class Amendments:
    """Changes to a field that leave the rest of it alone."""

    add_emails: Details = ()
    remove_emails: Values = ()
    add_phones: Details = ()
    remove_phones: Values = ()
    append_note: Note = ""


RawCard = Annotated[str, MaxLen(262_144)]

FieldName = Literal[
    "formatted_name",
    "given_name",
    "family_name",
    "additional_names",
    "name_prefix",
    "name_suffix",
    "nickname",
    "organization",
    "department",
    "title",
    "role",
    "emails",
    "phones",
    "urls",
    "instant_messaging",
    "addresses",
    "birthday",
    "anniversary",
    "note",
    "categories",
]
