"""A whole entry or folder, decrypted. It is fetched for one call and never kept."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

from davenport import one_line
from davenport_passwords.metadata import without_password

Kind = Literal["password", "folder"]
Fields = Mapping[str, Any]
"""By the API's names, in plain text."""

CONTENT = ("label", "username", "password", "url", "notes", "customFields")
"""What a share carries to its receiver."""
WRITTEN: Mapping[Kind, tuple[str, ...]] = {
    "password": (*CONTENT, "folder", "favorite", "hidden"),
    "folder": ("label", "parent", "favorite", "hidden"),
}
"""An update resets whichever of these it does not send."""
PLACE: Mapping[Kind, str] = {"password": "folder", "folder": "parent"}
NOUN: Mapping[Kind, str] = {"password": "vault entry", "folder": "vault folder"}


@dataclass(frozen=True)
class Stored:
    kind: Kind
    row: Fields = field(repr=False)

    def __getitem__(self, name: str) -> Any:
        return self.row[name]

    @property
    def id(self) -> str:
        return str(self["id"])

    @property
    def revision(self) -> str:
        return str(self["revision"])

    @property
    def place(self) -> str:
        return str(self[PLACE[self.kind]])

    @property
    def fields(self) -> dict[str, Any]:
        return {name: self[name] for name in WRITTEN[self.kind]}

    @property
    def tags(self) -> frozenset[str]:
        return frozenset(self.row.get("tags", ()))

    @property
    def is_shared(self) -> bool:
        return bool(self.row.get("shared") or self.row.get("share"))

    @property
    def title(self) -> str:
        """Label and host. The label is cut so that a long one cannot push the host out of sight."""
        label, url = one_line(self["label"], 36), without_password(self.row.get("url", "").strip())
        with suppress(ValueError):
            if host := urlsplit(url if "//" in url else f"//{url}").hostname:
                return f"{label} ({host})"
        return label
