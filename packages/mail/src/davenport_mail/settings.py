"""The settings of one IMAP account."""

import re
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    SecretStr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from davenport import AllowList, ServiceSettings, is_loopback

TLS_PORT, PLAIN_PORT = 993, 143

_NAME_OR_IPV6 = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-f]*(:[0-9a-f.]*){2,}")

Tls = Annotated[
    Literal["implicit", "starttls", "none"], BeforeValidator(lambda word: str(word).strip().lower())
]


class ImapSettings(ServiceSettings):
    server_field = "host"
    login_field = "user"
    allow_list_field = "folders"

    host: str
    port: Annotated[int, Field(ge=1, le=65535)] = 0
    """By default the usual one for `tls`."""
    tls: Tls = "implicit"
    """By default STARTTLS on port 143, and implicit TLS on any other."""
    user: str = ""
    password: SecretStr | None = None
    folders: AllowList = None

    @model_validator(mode="before")
    @classmethod
    def _port_and_tls_imply_each_other(cls, values: dict[str, Any]) -> dict[str, Any]:
        tls = "starttls" if str(values.get("port")).strip() == str(PLAIN_PORT) else "implicit"
        implicit = str(values.get("tls", tls)).strip().lower() == "implicit"
        return {"tls": tls, "port": TLS_PORT if implicit else PLAIN_PORT} | values

    @field_validator("host")
    @classmethod
    def _is_bare(cls, host: str) -> str:
        if not _NAME_OR_IPV6.fullmatch(host := host.lower().strip("[]")):
            raise ValueError("must be a bare name like imap.example.com; the port has a setting")
        return host

    @field_validator("tls")
    @classmethod
    def _plaintext_stays_on_this_machine(cls, tls: str, info: ValidationInfo) -> str:
        if tls == "none" and not is_loopback(info.data.get("host", "")):
            raise ValueError("may be `none` only for a server on this machine")
        return tls
