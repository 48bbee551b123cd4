"""The settings that a CardDAV and a CalDAV account have in common."""

from collections.abc import Sequence
from typing import ClassVar, Self
from urllib.parse import urlsplit

from pydantic import SecretStr, field_validator, model_validator

from davenport import ServiceSettings, Url, Waiver, is_loopback


class DavSettings(ServiceSettings):
    """A provider adds its allow-list and its default collection, and names those two fields."""

    token_field = "token"
    default_field: ClassVar[str] = ""

    url: Url
    username: str = ""
    password: SecretStr | None = None
    token: SecretStr | None = None
    insecure_tls: Waiver = False
    allow_plaintext: Waiver = False

    @property
    def allowed(self) -> Sequence[str] | None:
        allowed: Sequence[str] | None = getattr(self, self.allow_list_field)
        return allowed

    @property
    def default_collection(self) -> str:
        """The id, name or path of where new items go, if the server's choice will not do."""
        return str(getattr(self, self.default_field, ""))

    @field_validator("username")
    @classmethod
    def _fits_basic_authentication(cls, username: str) -> str:
        if ":" in username or not username.isprintable():
            raise ValueError("must not hold a colon or a control character")
        return username

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        text = token.get_secret_value() if token else ""
        if not (text.isascii() and text.isprintable()):
            raise ValueError("must be one line of ASCII")
        return token

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.token and (self.username or self.password):
            raise ValueError("set either TOKEN, or USERNAME and PASSWORD, but not both")
        parts = urlsplit(self.url)
        exposed = parts.scheme == "http" and not is_loopback(parts.hostname or "")
        if exposed and not self.allow_plaintext:
            raise ValueError(
                "the URL starts with http://, which would send the password in the clear; "
                "use https://, or set ALLOW_PLAINTEXT to true"
            )
        return self
