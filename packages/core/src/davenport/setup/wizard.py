"""`davenport setup`: from an address to an account that was tested and saved.

It is synchronous, with a short event loop for each step on the network, so that Ctrl-C ends a
question at once.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, count

from davenport.config.loading import (
    AccountConfig,
    Config,
    Table,
    accounts_in_environment,
    accounts_in_file,
    load_config,
)
from davenport.errors import InvalidInput, NotConfigured
from davenport.plugins import Plugins
from davenport.provider import Provider
from davenport.setup import config_file, presets
from davenport.setup.forgetting import forget_superseded
from davenport.setup.options import Options
from davenport.setup.plan import Plan
from davenport.setup.secret_store import SecretStore
from davenport.setup.servers import Address, Server
from davenport.setup.signing_in import SigningIn
from davenport.setup.terminal import Terminal, explain, say
from davenport.setup.trial import Service, Trial
from davenport.storage.key import load_key

_NAME = re.compile(r"[\w.-]{1,32}")


def add_account(plugins: Plugins, options: Options) -> Config:
    """Returns a Config with just the services that were set up."""
    providers = {provider.name: provider for provider in plugins.providers if provider.settings}
    terminal, given = Terminal.attach(options.yes), options.read_secrets()
    config, general = _trusting(load_config(plugins.providers, with_accounts=False), options)
    tables = config_file.account_tables(config.home)
    if options.address:
        address = Address.parse(options.address)
    else:
        address = terminal.ask("Your mail address", "the ADDRESS argument", Address.parse)
    name = _name(address, tables, options, terminal)
    plan = Plan(address, options, terminal, config, providers, tables.get(name, {}))
    trial = Trial(config)

    servers = _shown(plan, trial)
    terminal.confirm("Sign in at these servers?", default=True)
    store = SecretStore.open(config.home, terminal, options, given)
    # A lost key is told now. A new one goes where the secrets go, for the same programs to reach.
    given_key = config.general.key.get_secret_value() if config.general.key else None
    load_key(config.home, given_key, keyring=store.has_keyring)
    if not (services := SigningIn(plan, trial, given).run(servers)):
        raise NotConfigured("No service worked, so nothing was saved.")

    before = config_file.saved_services(config.home, plugins.providers)
    _refuse_twins(name, services, before)
    saved = {service.provider.name: _stored(service, trial, store) for service in services}
    config_file.save_account(config.home, name, str(address), saved, general)
    forget_superseded(config.home, before, plugins.providers)
    place = "the keyring" if store.has_keyring else "files"
    say(f"\nSaved the account `{name}` in {config.home.config_file}, and its secrets in {place}.")
    _warn_of_environment(plugins.providers)
    table = {"email": str(address)} | saved
    accounts = accounts_in_file(plugins.providers, {name: table}, config.general.email, config.home)
    return replace(config, accounts=list(accounts))


def _trusting(config: Config, options: Options) -> tuple[Config, Table]:
    """The authority is saved, since a client does not start the server from this shell."""
    if not (file := options.ca_file or config.general.ca_file):
        return config, {}
    if not (file := file.expanduser().absolute()).is_file():
        raise InvalidInput("--ca-file names a file that does not exist.")
    saved = config_file.general_table(config.home).get("ca_file")
    if (
        options.ca_file
        and saved
        and config.general.ca_file
        and not file.samefile(config.general.ca_file)
    ):
        raise InvalidInput(f"config.toml already trusts {saved}. Add the certificate to that file.")
    general = config.general.model_copy(update={"ca_file": file})
    return replace(config, general=general), {} if saved else {"ca_file": str(file)}


def _name(
    address: Address, tables: Mapping[str, Table], options: Options, terminal: Terminal
) -> str:
    same = [n for n, table in tables.items() if str(address) in config_file.addresses_in(table)]

    def checked(text: str) -> str:
        if not _NAME.fullmatch(text := text.strip()):
            raise InvalidInput("An account's name is one short word, like work.")
        name = next((name for name in tables if name.lower() == text.lower()), text.lower())
        if name in tables and name not in same:
            raise InvalidInput(
                f"The account `{name}` has another address. Choose another name, or run "
                f"`davenport forget {name}` first."
            )
        return name

    if options.name:
        return checked(options.name)
    if same:
        say(f"This updates the account `{same[0]}`.")
        return same[0]
    if not tables:
        return "home"
    preset = presets.for_domain(address.domain)
    names = chain([preset.name] if preset else [], ["work"], (f"work{n}" for n in count(2)))
    question = f"A name for this account, beside {', '.join(tables)}"
    return terminal.ask(question, "--name", checked, next(n for n in names if n not in tables))


def _shown(plan: Plan, trial: Trial) -> list[Server]:
    """The person sees every host before any of them gets a password."""
    services = [(server, plan.service(server)) for server in plan.servers()]
    say()
    usable = []
    for server, service in services:
        settings = service.settings
        if lack := trial.missing_extra(service):
            say(f"  {server.provider:10}left out: {lack}")
            continue
        place = settings.server if "://" in settings.server else settings.endpoint
        say(f"  {server.provider:10}{place}  ({server.source})")
        usable.append(server)
    if not usable:
        raise NotConfigured("None of these services is installed, so nothing was saved.")
    for note in dict.fromkeys(s.preset.note for s in usable if s.preset and s.preset.note):
        explain(note, indent=2)
    say()
    return usable


def _refuse_twins(name: str, services: Sequence[Service], before: Sequence[AccountConfig]) -> None:
    """Two accounts with one login would show every item twice, under the same id."""
    keys = {service.account.key for service in services}
    for other in before:
        if other.name != name and other.key in keys:
            raise InvalidInput(
                f"The account `{other.name}` has this {other.provider} login already, so nothing "
                f"was saved. Leave it out with --skip {other.provider}."
            )


def _stored(service: Service, trial: Trial, store: SecretStore) -> Table:
    """Store the service's secrets, and return its table for config.toml."""
    settings = service.settings
    values = settings.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    first = (settings.server_field, "port", "tls", settings.login_field)
    table = {name: values[name] for name in (*first, *values) if name in values}
    for name, entry in service.entries.items():
        if (secret := trial.held.get(entry)) and (file := store.keep(entry, secret)):
            table[f"{name}_file"] = file
    return table


def _warn_of_environment(providers: Sequence[Provider]) -> None:
    try:
        described = bool(list(accounts_in_environment(providers, ())))
    except NotConfigured:
        described = True
    if described:
        explain(
            "This shell's variables describe an account too. Where they are set, the accounts of "
            "config.toml are not used."
        )
