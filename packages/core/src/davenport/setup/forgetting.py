"""Removes what Davenport stored. It needs no key, and deletes only files that it knows by name.

On macOS and Windows the config, the state and the person's saved attachments share a folder.
"""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from davenport.config import keychain
from davenport.config.home import Home
from davenport.config.loading import AccountConfig, accounts_in_environment, load_config
from davenport.errors import ConfigError, Forbidden, NotFound
from davenport.provider import Provider
from davenport.setup import config_file
from davenport.setup.secret_store import secret_file
from davenport.storage.key import Key, discard_key
from davenport.workspace import Workspace


@dataclass(frozen=True)
class Forgotten:
    keyring_entries: int
    notes: Sequence[str]
    """What is left, and why."""


def account_names(home: Home, providers: Sequence[Provider]) -> list[str]:
    described = (service.name for service in _in_environment(providers))
    return list(dict.fromkeys([*config_file.account_tables(home), *described]))


def find_account(home: Home, providers: Sequence[Provider], wanted: str) -> str:
    """By its name or its address, or the only one."""
    tables, names = config_file.account_tables(home), account_names(home, providers)
    if not names:
        raise NotFound("No account is set up. `davenport forget --all` removes what is left over.")
    wanted = wanted.strip() or (names[0] if len(names) == 1 else "")
    if wanted in names:
        return wanted
    for name in names:
        if wanted.lower() in (name.lower(), *config_file.addresses_in(tables.get(name, {}))):
            return name
    raise NotFound(f"Name one of the accounts ({', '.join(names)}), or give --all.")


def forget_account(home: Home, providers: Sequence[Provider], name: str) -> Forgotten:
    saved = config_file.saved_services(home, providers)
    in_file = name in config_file.account_tables(home)
    going = [s for s in (saved if in_file else _in_environment(providers)) if s.name == name]
    staying = [service for service in saved if service.name != name]
    _purge_state(home, providers, _scopes(going) - _scopes(staying))
    entries = _remove_stores(home, going, staying)
    notes = _notes(home, [name], has_keyring=entries > 0 or keychain.works())
    if in_file:
        config_file.remove_accounts(home, [name])
    else:
        notes.append("The variables that describe this account are still set. Unset them too.")
    return Forgotten(entries, notes)


def forget_everything(home: Home, providers: Sequence[Provider]) -> Forgotten:
    if (hosted := home.state / "hosted.db").exists():
        raise Forbidden(
            f"The key also protects the hosted mode's people, in {hosted}. Nothing was removed. "
            "If they should go too, delete that file first."
        )
    try:
        names = list(config_file.account_tables(home))
        going = config_file.saved_services(home, providers)
        notes = _notes(home, names, has_keyring=keychain.works())
    except ConfigError as error:
        names, going = [], []
        notes = [f"{error} So it is unchanged, and its accounts' secrets are still in the keyring."]
    if _database_url(providers):
        _purge_state(home, providers, None)
    state = home.state_file
    _delete([*home.mirrors.glob("*.db*"), *state.parent.glob(f"{state.name}*")])
    _delete([*home.refusals.glob("?" * 16), *home.secrets.glob("[a-z]" * 16)])
    entries = _remove_stores(home, [*going, *_in_environment(providers)], [])
    discard_key(home)
    config_file.remove_accounts(home, names)
    return Forgotten(entries, notes)


def forget_superseded(
    home: Home, before: Sequence[AccountConfig], providers: Sequence[Provider]
) -> None:
    """After an account was set up again: the secrets and mirrors that nothing names any more."""
    _remove_stores(home, before, config_file.saved_services(home, providers))


def _in_environment(providers: Sequence[Provider]) -> list[AccountConfig]:
    with suppress(ConfigError):
        return list(accounts_in_environment(providers, ()))
    return []


def _database_url(providers: Sequence[Provider]) -> str:
    with suppress(ConfigError):
        if url := load_config(providers, with_accounts=False).general.database_url:
            return url.get_secret_value()
    return ""


def _entries(services: Iterable[AccountConfig]) -> set[str]:
    return {
        service.settings.keyring_entry(service.provider, name)
        for service in services
        if service.settings
        for name in service.settings.secret_fields()
        if not (service.settings.grant and name == service.settings.password_field)
    }


def _scopes(services: Sequence[AccountConfig]) -> set[str]:
    grants = {service.settings.grant for service in services if service.settings}
    return {service.key for service in services} | grants - {""}


def _remove_stores(
    home: Home, going: Sequence[AccountConfig], staying: Sequence[AccountConfig]
) -> int:
    for key in _scopes(going) - _scopes(staying):
        _delete([*home.mirrors.glob(f"{key}-*"), home.refusals / key])
    entries = _entries(going) - _entries(staying)
    _delete(secret_file(home, entry) for entry in entries)
    return sum(map(keychain.delete, entries))


def _purge_state(home: Home, providers: Sequence[Provider], scopes: set[str] | None) -> None:
    url = _database_url(providers)
    if not (url or home.state_file.exists()):
        return
    from davenport.storage.purging import purge
    from davenport.storage.state import State

    state = State.open(url or home.state_file, Key(b""))  # Deleting unseals nothing.
    try:
        asyncio.run(state.run(purge, Workspace.person, scopes))
    finally:
        state.close()


def _delete(files: Iterable[Path]) -> None:
    for file in files:
        try:
            file.unlink(missing_ok=True)
        except OSError as error:
            raise Forbidden(
                f"{file} cannot be deleted: {error.strerror}. Close the programs that use "
                "Davenport, and run this again."
            ) from None


def _notes(home: Home, names: Sequence[str], *, has_keyring: bool) -> list[str]:
    tables = config_file.account_tables(home)
    services = [s for n in names for s in tables.get(n, {}).values() if isinstance(s, dict)]
    files = [[str(s[key]) for key in s if key.endswith("_file")] for s in services]
    own = {file for file in chain(*files) if (home.config / file).parent != home.secrets}
    notes = [f"Your own secret file stays: {file}" for file in sorted(own)]
    if not has_keyring and not all(files):
        notes.append(
            f"No keyring can be reached here. Remove the entries of `{keychain.SERVICE}` with the "
            "keyring's own program."
        )
    return notes
