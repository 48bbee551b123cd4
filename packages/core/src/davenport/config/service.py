"""The base of a provider's settings for one account."""

from typing import ClassVar
from urllib.parse import urlsplit

from pydantic import SecretStr

from davenport.config.base import Settings
from davenport.config.values import Guard


class ServiceSettings(Settings):
    """A field `x` is `<PREFIX>X` in the environment, and `x` in the account's config.toml table.

    A field of type `SecretStr | None` also has an `x_file` form, and is otherwise sought in the
    keyring. A validator's ValueError continues a sentence that starts with the setting's name.
    """

    server_field: ClassVar[str] = "url"
    """Holds a URL or a host name. Setting it is what configures the provider."""
    login_field: ClassVar[str] = "username"
    password_field: ClassVar[str] = "password"
    token_field: ClassVar[str] = ""
    """Holds a bearer token, if the service can take one in place of a login."""
    allow_list_field: ClassVar[str] = ""
    """Set in the environment, it narrows the accounts of config.toml too."""

    read_only: Guard = False

    @property
    def server(self) -> str:
        return str(getattr(self, self.server_field))

    @property
    def endpoint(self) -> str:
        """The host, with the port where that tells two servers apart."""
        host = urlsplit(self.server).netloc if "://" in self.server else self.server.lower()
        return f"{host}:{port}" if (port := getattr(self, "port", None)) else host

    @property
    def login(self) -> str:
        return str(getattr(self, self.login_field) or "")

    @classmethod
    def secret_fields(cls) -> list[str]:
        secret = (SecretStr, SecretStr | None)
        return [name for name, field in cls.model_fields.items() if field.annotation in secret]

    @classmethod
    def variables(cls, prefix: str) -> str:
        """The three variables that describe an account."""
        fields = (cls.server_field, cls.login_field, cls.password_field)
        return "{}, {} and {}".format(*(f"{prefix}{name.upper()}" for name in fields))

    @classmethod
    def _limits(cls, name: str) -> bool:
        return name == cls.allow_list_field
