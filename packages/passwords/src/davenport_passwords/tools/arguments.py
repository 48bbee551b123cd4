"""What the write tools take, and the API's fields that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from annotated_types import Ge, Le, MaxLen

from davenport import InvalidInput
from davenport_passwords import custom_fields, generator
from davenport_passwords.custom_fields import CustomField, check_length
from davenport_passwords.dictation import Dictated

if TYPE_CHECKING:
    from davenport_passwords.vault import Vault

NOTES_CHARACTERS = 4096

Line = Annotated[str, MaxLen(2048)]
TagNames = Annotated[Sequence[str], MaxLen(20)]


@dataclass(frozen=True)
class EntryFields:
    password: Line | None = None
    generate: bool = False
    length: Annotated[int, Ge(8), Le(256)] | None = None
    username: Line | None = None
    url: Line | None = None
    notes: str | None = None
    folder: str | None = None
    favorite: bool | None = None
    hidden: bool | None = None
    customFields: Sequence[CustomField] = ()

    async def given(self, vault: Vault) -> dict[str, Any]:
        """By the API's names."""
        if self.generate and self.password:
            raise InvalidInput("Give password or generate, not both.")
        if self.length and not self.generate:
            raise InvalidInput("length is that of a generated password, so it needs generate.")
        check_length("notes", self.notes or "", NOTES_CHARACTERS)
        length = self.length or generator.DEFAULT_LENGTH
        password = self.password and Dictated(self.password)
        custom = custom_fields.serialize(self.customFields) if self.customFields else None
        fields = {
            "password": generator.generate(length) if self.generate else password,
            "username": self.username,
            "url": self.url,
            "notes": self.notes,
            "customFields": custom,
            "folder": self.folder and await vault.folder_id(self.folder),
            "favorite": self.favorite,
            "hidden": self.hidden,
        }
        return _without_absent(fields)


async def folder_fields(vault: Vault, parent: str | None, **fields: Any) -> dict[str, Any]:
    return _without_absent({**fields, "parent": parent and await vault.folder_id(parent)})


def _without_absent(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
