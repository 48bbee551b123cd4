"""The servers that the operator fixed. People bring logins for them, and never a host."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from davenport.config.loading import AccountConfig, service_environment
from davenport.config.service import ServiceSettings
from davenport.errors import ConfigError
from davenport.provider import Provider
from davenport.registry.tool import Kind
from davenport.setup.presets import Preset, named

Login = Mapping[str, str]
"""A person's part of one service's settings: the login name and the secrets, by field."""

_ANYONE = "someone@example.com"


def is_vault(provider: Provider) -> bool:
    """What can disclose secrets is never granted by default, and nothing of it is stored."""
    return any(tool.kind is Kind.DISCLOSE for tool in provider.tools)


@dataclass(frozen=True)
class Service:
    provider: Provider
    settings: type[ServiceSettings]
    fixed: Mapping[str, Any]
    preset: Preset | None

    @property
    def name(self) -> str:
        return self.provider.name

    @property
    def sample(self) -> AccountConfig:
        """Nobody's account, for checking the operator's settings and choosing the tools."""
        return self.account(_ANYONE, {self.settings.login_field: _ANYONE})

    @property
    def host(self) -> str:
        return self._build(_ANYONE, {self.settings.login_field: _ANYONE}).endpoint

    @property
    def extra_secrets(self) -> list[str]:
        """Fields besides the password that a person may fill, such as a vault's passphrase."""
        usual = (self.settings.password_field, self.settings.token_field)
        return [n for n in self.settings.secret_fields() if n not in usual and not _is_oauth(n)]

    def login(self, name: str, password: str) -> dict[str, str]:
        return {self.settings.login_field: name, self.settings.password_field: password}

    def account(self, address: str, login: Login) -> AccountConfig:
        addresses = (address,) if "@" in address else ()
        return AccountConfig("default", self.name, self._build(address, login), addresses)

    def _build(self, address: str, login: Login) -> ServiceSettings:
        def label(field: str) -> str:
            if field in login:
                return f"The {field.replace('_', ' ')}"
            return f"{self.provider.prefix}{field.upper()}"

        located = self.preset.settings(address)[self.name] if self.preset else {}
        return self.settings.build({**located, **self.fixed, **login}, label)


def fixed_services(providers: Sequence[Provider], preset: str) -> list[Service]:
    """The first is the one that signing in is checked against: mail, and a vault only if alone."""
    services = list(_named(providers, named(preset) if preset else None))
    if not services:
        raise ConfigError(
            "No server that takes a password is named. Set some of IMAP_HOST, CARDDAV_URL, "
            "CALDAV_URL and NEXTCLOUD_URL, or DAVENPORT_PRESET to a provider with fixed hosts."
        )
    return sorted(services, key=lambda each: (each.name != "mail", is_vault(each.provider)))


def _named(providers: Sequence[Provider], preset: Preset | None) -> Iterator[Service]:
    in_preset = preset.settings(_ANYONE).keys() - preset.needs_oauth if preset else set()
    for provider in providers:
        if settings := provider.settings:
            # The operator's own login, if the environment has one, is never served.
            personal = {settings.login_field, *settings.secret_fields()}
            fixed = {
                field: value
                for field, value in service_environment(provider).items()
                if field not in personal and not _is_oauth(field)
            }
            if settings.server_field in fixed:
                yield Service(provider, settings, fixed, None)
            elif provider.name in in_preset:
                yield Service(provider, settings, fixed, preset)


def _is_oauth(field: str) -> bool:
    return field.startswith("oauth_")
