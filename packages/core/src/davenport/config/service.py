"""The base of a provider's settings for one account."""

from typing import ClassVar, Self
from urllib.parse import urlsplit

from pydantic import SecretStr, model_validator

from davenport.config.base import Settings
from davenport.config.keychain import entry_name
from davenport.config.values import Guard, Url
from davenport.ids import digest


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

    oauth_token_url: Url | None = None
    """With this and a client id, and no password given, the login is by OAuth."""
    oauth_client_id: str = ""
    oauth_client_secret: SecretStr | None = None
    oauth_refresh_token: SecretStr | None = None

    @model_validator(mode="after")
    def _oauth_is_whole(self) -> Self:
        url, client = self.oauth_token_url, self.oauth_client_id
        if (url or client or self.oauth_refresh_token) and not (url and client and self.login):
            raise ValueError("OAuth needs a user name, OAUTH_TOKEN_URL and OAUTH_CLIENT_ID")
        if url and not url.startswith("https://"):
            raise ValueError("OAUTH_TOKEN_URL must start with https://")
        return self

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

    @property
    def grant(self) -> str:
        """Names the OAuth sign-in, if any. Services with the same login and client share it."""
        if not self.oauth_token_url:
            return ""
        return digest(self.oauth_token_url, self.oauth_client_id, self.login, length=16)

    def keyring_entry(self, provider: str, field: str) -> str:
        if field.startswith("oauth_"):
            return entry_name("oauth", self.login, self.grant, field)
        return entry_name(provider, self.login, self.endpoint, field)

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
