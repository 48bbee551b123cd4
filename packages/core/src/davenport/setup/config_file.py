"""The accounts in config.toml, as `setup` and `forget` see and change them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import product

from davenport.config.home import Home
from davenport.config.loading import AccountConfig, Table, read_file
from davenport.config.service import ServiceSettings
from davenport.errors import ConfigError
from davenport.provider import Provider
from davenport.setup import toml_edits
from davenport.setup.documents import Document


def general_table(home: Home) -> Table:
    return {key: value for key, value in read_file(home.config_file).items() if key != "accounts"}


def account_tables(home: Home) -> dict[str, Table]:
    accounts = read_file(home.config_file).get("accounts", {})
    tables = accounts.items() if isinstance(accounts, dict) else ()
    return {name: table for name, table in tables if isinstance(table, dict)}


def saved_services(home: Home, providers: Sequence[Provider]) -> list[AccountConfig]:
    """Without their secrets, whose files may be gone, and without any that is not valid."""
    services = []
    for (name, table), provider in product(account_tables(home).items(), providers):
        if (kind := provider.settings) and isinstance(values := table.get(provider.name), dict):
            known = {key: values[key] for key in values.keys() & kind.model_fields.keys()}
            with suppress(ConfigError):
                settings = kind.build(without_secrets(known, kind), str)
                services.append(AccountConfig(name, provider.name, settings))
    return services


def addresses_in(table: Table) -> list[str]:
    """The account's `email`, or else its user names."""
    services = [service for service in table.values() if isinstance(service, dict)]
    logins = [service.get("user") or service.get("username", "") for service in services]
    listed = table.get("email", logins)
    parts = listed if isinstance(listed, list) else str(listed).split(",")
    return [address for part in parts if (address := str(part).strip().lower())]


def without_secrets(table: Table, settings: type[ServiceSettings]) -> Table:
    secrets = settings.secret_fields()
    return {key: value for key, value in table.items() if key.removesuffix("_file") not in secrets}


def save_account(
    home: Home, name: str, address: str, services: Mapping[str, Table], general: Table
) -> None:
    """Each of these services gets just these values. The account's other services stay."""
    account = account_tables(home).get(name, {})
    edits: dict[tuple[str, ...], object] = {(key,): value for key, value in general.items()}
    if "email" not in account:
        edits["accounts", name, "email"] = address
    for provider, values in services.items():
        earlier = account.get(provider, {})
        for key in (*values, *earlier):
            if values.get(key) != earlier.get(key):
                edits["accounts", name, provider, key] = values.get(key)
    _edit(home, edits)


def remove_accounts(home: Home, names: Sequence[str]) -> None:
    if names:
        everything = set(names) == account_tables(home).keys()
        paths = [("accounts",)] if everything else [("accounts", name) for name in names]
        _edit(home, dict.fromkeys(paths))


def _edit(home: Home, edits: toml_edits.Edits) -> None:
    document = Document.read(home.config_file)
    try:
        document.replace(toml_edits.edit(document.text, edits))
    except ValueError as error:
        advice = "Give each account and each service a [table] of its own."
        raise ConfigError(f"{document.path} was not changed: {error}. {advice}") from None
