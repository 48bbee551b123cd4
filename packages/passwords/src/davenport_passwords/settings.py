"""One Nextcloud account: NEXTCLOUD_URL, _USER, _APP_PASSWORD and _MASTER_PASSWORD."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self
from urllib.parse import urlsplit

from pydantic import SecretStr, ValidationInfo, field_validator
from pydantic_settings import SettingsConfigDict

from davenport import ServiceSettings, Url, Waiver, is_loopback

_WAIVER = "allow_insecure_http"
_PAGE_OF_THE_INSTANCE = re.compile(r"(/index\.php(/.*)?|/apps/passwords(/.*)?|/+)$")


class VaultSettings(ServiceSettings):
    # Spaces around a master passphrase are part of it.
    model_config = SettingsConfigDict(str_strip_whitespace=False)

    login_field: ClassVar[str] = "user"
    password_field: ClassVar[str] = "app_password"

    allow_insecure_http: Waiver = False
    url: Url
    user: str
    app_password: SecretStr | None = None
    master_password: SecretStr | None = None

    @classmethod
    def build(cls, values: Mapping[str, Any], label: Callable[[str], str]) -> Self:
        """ALLOW_INSECURE_HTTP is the one variable without the prefix."""
        if not (waiver := os.environ.get(_WAIVER.upper())):
            return super().build(values, label)
        return super().build(
            {**values, _WAIVER: waiver},
            lambda name: (str.upper if name == _WAIVER else label)(name),
        )

    @field_validator("url")
    @classmethod
    def _instance(cls, url: str, known: ValidationInfo) -> str:
        parts = urlsplit(url)
        waived = known.data.get(_WAIVER) and is_loopback(parts.hostname or "")
        if parts.scheme != "https" and not waived:
            raise ValueError(
                "must start with https://; ALLOW_INSECURE_HTTP=true permits http:// on loopback"
            )
        return parts._replace(path=_PAGE_OF_THE_INSTANCE.sub("", parts.path)).geturl()

    @field_validator("user")
    @classmethod
    def _login_name(cls, user: str) -> str:
        user = user.strip()
        if not user or ":" in user or not user.isprintable():
            raise ValueError("must be a login name, with no colon or control character")
        return user

    @field_validator("app_password")
    @classmethod
    def _trimmed(cls, password: SecretStr | None) -> SecretStr | None:
        return password and SecretStr(password.get_secret_value().strip())
