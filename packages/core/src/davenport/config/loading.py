"""Reads the environment and config.toml into one checked Config."""

import os
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from davenport.config.base import Settings
from davenport.config.general import BareSettings, GeneralSettings, ToolSettings
from davenport.config.home import Home
from davenport.config.service import ServiceSettings
from davenport.config.values import CommaList
from davenport.errors import ConfigError
from davenport.ids import digest

if TYPE_CHECKING:
    from davenport.provider import Provider

Label = Callable[[str], str]
Table = dict[str, Any]


class _AccountTable(Settings):
    """What an account's table holds besides one table for each provider."""

    email: CommaList = ()


@dataclass(frozen=True)
class AccountConfig:
    """One service of one account."""

    name: str
    provider: str
    settings: ServiceSettings | None
    addresses: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        """Names its stores and seeds its ids, whatever the account is called."""
        host, login = (self.settings.endpoint, self.settings.login) if self.settings else ("", "")
        return digest(self.provider, host, login, length=16)

    @property
    def read_only(self) -> bool:
        return bool(self.settings and self.settings.read_only)


@dataclass(frozen=True)
class Config:
    home: Home
    general: GeneralSettings
    bare: BareSettings
    filters: Mapping[str, ToolSettings]
    """By provider."""
    accounts: Sequence[AccountConfig]

    def accounts_of(self, provider: str) -> list[AccountConfig]:
        return [account for account in self.accounts if account.provider == provider]

    def account(self, provider: str, name: str) -> AccountConfig:
        return next(account for account in self.accounts_of(provider) if account.name == name)

    @cached_property
    def timezone(self) -> ZoneInfo:
        if self.general.timezone:
            return ZoneInfo(self.general.timezone)
        import tzlocal

        try:
            return ZoneInfo(tzlocal.get_localzone_name() or "UTC")
        except (KeyError, ValueError) as error:
            message = "The system's time zone has no IANA name. Set DAVENPORT_TIMEZONE."
            raise ConfigError(message) from error


def load_config(
    providers: Sequence[Provider], *, alone: str = "", with_accounts: bool = True
) -> Config:
    """With `alone`, the settings of the other providers are neither read nor checked."""
    providers = [provider for provider in providers if alone in ("", provider.name)]
    home = Home.locate()
    file = read_file(home.config_file)
    tables = _table(file.pop("accounts", {}), "accounts")
    general = _general(file, home)
    accounts: list[AccountConfig] = []
    if with_accounts:
        accounts = list(accounts_in_environment(providers, general.email))
        accounts = accounts or list(accounts_in_file(providers, tables, general.email, home))
    accounts += [AccountConfig("default", p.name, None) for p in providers if not p.settings]
    return Config(
        home=home,
        general=general,
        bare=BareSettings.build(BareSettings.in_environment(""), str.upper),
        filters={provider.name: _filter(provider.filter_prefix) for provider in providers},
        accounts=accounts,
    )


def _variable(prefix: str) -> Label:
    return lambda name: f"{prefix}{name.upper()}"


def _key(*tables: str) -> Label:
    return lambda name: f"{'.'.join((*tables, name))} in config.toml"


def _filter(prefix: str) -> ToolSettings:
    return ToolSettings.build(ToolSettings.in_environment(prefix), _variable(prefix))


def read_text(path: Path, name: str) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ConfigError(f"{name} is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"{name} cannot be read: {error.strerror}.") from None


def read_secret(path: Path, name: str) -> str:
    if not (secret := read_text(path, name).strip("\n")).strip():
        raise ConfigError(f"{name} is empty.")
    if "\n" in secret.strip():
        raise ConfigError(f"{name} has several lines. It must hold the secret and nothing else.")
    return secret


def read_file(path: Path) -> Table:
    if not path.exists():
        return {}
    text = read_text(path, str(path))
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = "Put text in straight quotes, and a Windows path in 'single' ones."
        if "\xa0" in text:
            hint = f"It has no-break spaces, as web pages do: type the spaces anew. {hint}"
        raise ConfigError(f"{path} is not valid TOML: {error}. {hint}") from None


def _table(value: object, name: str) -> Table:
    if not isinstance(value, dict):
        raise ConfigError(f"{name} in config.toml must be a table, like [{name}].")
    return dict(value)


def _with_secret_files(values: Table, secrets: Iterable[str], label: Label, folder: Path) -> Table:
    """Replace each `x_file` by the `x` that the file holds."""
    values = dict(values)
    for name in secrets:
        if path := str(values.pop(f"{name}_file", "")).strip():
            source = label(f"{name}_file")
            if name in values:
                raise ConfigError(f"Set {label(name)} or {source}, not both.")
            values[name] = read_secret(folder / Path(path).expanduser(), f"The file of {source}")
    return values


def from_environment(settings: type[Settings], prefix: str, secrets: Sequence[str]) -> Table:
    label = _variable(prefix)
    files = {f"{name}_file": os.environ.get(label(f"{name}_file"), "") for name in secrets}
    return _with_secret_files(settings.in_environment(prefix) | files, secrets, label, Path())


def service_environment(provider: Provider) -> Table:
    """What the environment says about this provider's account, not yet validated."""
    assert provider.settings
    return from_environment(provider.settings, provider.prefix, provider.settings.secret_fields())


def _general(file: Table, home: Home) -> GeneralSettings:
    secrets = ("key", "database_url")
    variables = from_environment(GeneralSettings, "DAVENPORT_", secrets)
    values = _with_secret_files(file, secrets, _key(), home.config) | variables
    return GeneralSettings.build(
        values, lambda name: (_variable("DAVENPORT_") if name in variables else _key())(name)
    )


def accounts_in_environment(
    providers: Sequence[Provider], own: tuple[str, ...]
) -> Iterator[AccountConfig]:
    described = {}
    for provider in providers:
        if settings := provider.settings:
            values = service_environment(provider)
            if values.keys() & {settings.server_field, settings.password_field}:
                described[provider.name] = settings.build(values, _variable(provider.prefix))
    return _account("default", described, own)


def accounts_in_file(
    providers: Sequence[Provider], tables: Table, own: tuple[str, ...], home: Home
) -> Iterator[AccountConfig]:
    for name, value in tables.items():
        table = _table(value, f"accounts.{name}")
        described = {
            provider.name: _service(provider, name, table.pop(provider.name), home)
            for provider in providers
            if provider.settings and provider.name in table
        }
        # The table of a provider that failed to load must not stop the others.
        plain = {key: value for key, value in table.items() if not isinstance(value, dict)}
        if unknown := table.keys() - plain.keys() - _installed():
            known = ", ".join(provider.name for provider in providers)
            label = _key("accounts", name)(min(unknown))
            raise ConfigError(f"{label} is not a provider. There are: {known}.")
        email = _AccountTable.build(plain, _key("accounts", name)).email
        yield from _account(name, described, (*email, *own))


def _installed() -> set[str]:
    from davenport.plugins import entry_points

    return set(entry_points())


def _service(provider: Provider, account: str, table: object, home: Home) -> ServiceSettings:
    assert provider.settings
    settings, label = provider.settings, _key("accounts", account, provider.name)
    values = _table(table, f"accounts.{account}.{provider.name}")
    values = _with_secret_files(values, settings.secret_fields(), label, home.config)
    field = settings.allow_list_field
    narrowed = settings.in_environment(provider.prefix).get(field)
    if narrowed is None:
        return settings.build(values, label)
    variable = _variable(provider.prefix)
    if field in values:
        raise ConfigError(f"Set {variable(field)} or {label(field)}, not both.")
    values[field] = narrowed
    return settings.build(values, lambda name: (variable if name == field else label)(name))


def _account(
    name: str, services: Mapping[str, ServiceSettings], own: tuple[str, ...]
) -> Iterator[AccountConfig]:
    logins = [settings.login for settings in services.values() if "@" in settings.login]
    addresses = tuple(dict.fromkeys(address.lower() for address in own or logins))
    for provider, settings in services.items():
        yield AccountConfig(name, provider, settings, addresses)
