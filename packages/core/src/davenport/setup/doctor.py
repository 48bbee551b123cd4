"""`davenport doctor`: every check, and the next step for each that fails."""

import asyncio
import platform
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.metadata import version
from typing import Literal

from davenport.config import keychain
from davenport.config.home import Home
from davenport.config.loading import AccountConfig, Config, accounts_in_environment, load_config
from davenport.config.service import ServiceSettings
from davenport.errors import DavenportError
from davenport.net.tls import https_context
from davenport.plugins import Plugins
from davenport.provider import Provider
from davenport.registry.catalog import Catalog
from davenport.setup import config_file
from davenport.setup.diagnosis import Failure, check, for_a_person, without_mirror
from davenport.setup.redaction import redact
from davenport.storage.key import key_source
from davenport.text import counted
from davenport.topics import Health
from davenport.workspace import Workspace

_ON_THE_WAY = ("DNS", "connection", "TLS", "login")
_NEW_PASSWORD = "Check the user name, or make a new app password and store it by `davenport setup`."
_KEY_PLACES = {"environment": "DAVENPORT_KEY", "keyring": "the keyring", "file": "a private file"}


@dataclass(frozen=True)
class Finding:
    verdict: Literal["ok", "note", "FAIL"]
    subject: str
    text: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    findings: Sequence[Finding]


async def examine(plugins: Plugins, *, private: bool) -> list[Section]:
    """Unless `private`, the report is safe to publish. It never holds a secret."""
    system = f"Python {platform.python_version()}, {platform.system()} {platform.machine()}"
    title = f"Davenport {version('davenport-mcp')} on {system}"
    broken = [
        Finding("FAIL", "provider", f"{name} did not load ({why}). Install it again.")
        for name, why in plugins.broken.items()
    ]
    accounts: Sequence[AccountConfig] = ()
    try:
        config = load_config(plugins.providers)
        accounts = [account for account in config.accounts if account.settings]
        settings = list(_settings(plugins, config, accounts))
    except DavenportError as error:
        sections = [Section(title, [Finding("FAIL", "config", for_a_person(error)), *broken])]
    else:
        stores, services = await _stores_and_services(plugins, config, accounts, private)
        sections = [Section(title, [*settings, *broken, *stores]), *services]
    if private:
        return sections
    home = Home.locate()
    return [
        Section(
            redact(section.title, home, accounts),
            [replace(each, text=redact(each.text, home, accounts)) for each in section.findings],
        )
        for section in sections
    ]


def _settings(
    plugins: Plugins, config: Config, accounts: Sequence[AccountConfig]
) -> Iterator[Finding]:
    https_context(config.general.ca_file)
    tools = len(Catalog.build(plugins, config).tools)
    tables = config_file.account_tables(config.home)
    in_environment = bool(list(accounts_in_environment(plugins.providers, ())))
    if not accounts:
        yield Finding("FAIL", "config", "No account is set up. Run `davenport setup`.")
    else:
        source = "the environment" if in_environment else str(config.home.config_file)
        number = counted(len({account.name for account in accounts}), "account")
        yield Finding("ok", "config", f"{number} from {source}; {counted(tools, 'tool')}")
    if in_environment and tables:
        yield Finding("note", "config", "So the accounts of config.toml are not used.")
    elif any(
        key in account.settings.secret_fields()
        for account in accounts
        if account.settings and not in_environment
        for key in tables[account.name][account.provider]
    ):
        advice = "`davenport setup` moves it to the keyring."
        yield Finding("note", "config", f"config.toml holds a secret. {advice}")
    yield Finding("ok", "time zone", f"UTC{datetime.now(config.timezone):%z}")


async def _stores_and_services(
    plugins: Plugins, config: Config, accounts: Sequence[AccountConfig], private: bool
) -> tuple[list[Finding], list[Section]]:
    providers = {provider.name: provider for provider in plugins.providers}
    workspace = Workspace(config)
    try:
        stores = [await _keyring(), await _key(workspace, needed=bool(accounts))]
        if stores[-1].verdict == "FAIL":
            workspace = Workspace(without_mirror(config))  # The servers can still be checked.
        elif workspace.has_state():
            stores.append(await _state(workspace))
        checks = (_service(workspace, providers[a.provider], a, private) for a in accounts)
        return stores, list(await asyncio.gather(*checks))
    finally:
        await workspace.close()


async def _keyring() -> Finding:
    if await asyncio.to_thread(keychain.works):
        return Finding("ok", "keyring")
    return Finding("note", "keyring", "None can be reached, so secrets need a file or a variable.")


async def _key(workspace: Workspace, *, needed: bool) -> Finding:
    home = workspace.config.home
    try:
        if not (needed or key_source(home)):
            return Finding("ok", "key", "none is needed yet")
        await workspace.key()
    except DavenportError as error:
        return Finding("FAIL", "key", for_a_person(error))
    except OSError as error:
        advice = "Make the config and state folders writable, or set DAVENPORT_HOME."
        return Finding("FAIL", "key", f"It cannot be stored: {error.strerror}. {advice}")
    return Finding("ok", "key", f"in {_KEY_PLACES[key_source(home) or '']}")


async def _state(workspace: Workspace) -> Finding:
    try:
        await workspace.state()
    except DavenportError as error:
        advice = "If it is damaged, `davenport forget --all` starts afresh."
        return Finding("FAIL", "state", f"{for_a_person(error)} {advice}")
    return Finding("ok", "state")


async def _service(
    workspace: Workspace, provider: Provider, account: AccountConfig, private: bool
) -> Section:
    settings = account.settings
    assert settings
    who = f" as {settings.login}" if private and settings.login else ""
    outcome = await check(workspace, provider, account)
    title = f"{account.name}: {provider.name} at {settings.endpoint}{who}"
    return Section(title, list(_findings(settings, outcome, workspace)))


def _findings(
    settings: ServiceSettings, outcome: Health | Failure, workspace: Workspace
) -> Iterator[Finding]:
    if isinstance(outcome, Failure):
        if outcome.stage in _ON_THE_WAY and not (settings.grant and outcome.stage == "login"):
            passed = _ON_THE_WAY[: _ON_THE_WAY.index(outcome.stage)]
            yield from (_passed(stage, settings) for stage in passed)
        has_advice = outcome.stage != "login" or "`davenport setup`" in outcome.message
        text = outcome.message if has_advice else f"{outcome.message} {_NEW_PASSWORD}"
        yield Finding("FAIL", outcome.stage, text)
        return
    yield from (_passed(stage, settings) for stage in _ON_THE_WAY)
    yield Finding("ok", "capabilities", ", ".join(outcome.capabilities) or "none beyond the basics")
    if outcome.mirrored is None:
        return
    if workspace.mirror_folder is None:
        yield Finding("note", "mirror", "In memory, so each process fills its own.")
    elif outcome.total is not None and outcome.mirrored >= outcome.total:
        yield Finding("ok", "mirror", counted(outcome.mirrored, "item"))
    else:
        held = counted(outcome.mirrored, "item")
        yield Finding("note", "mirror", f"{held} so far. `davenport sync` fills it to the end.")


def _passed(stage: str, settings: ServiceSettings) -> Finding:
    if stage == "login":
        return Finding("ok", stage, "by OAuth" if settings.grant else "")
    if stage == "TLS":
        if settings.server.startswith("http://") or getattr(settings, "tls", "") == "none":
            return Finding("note", stage, "The connection is not encrypted.")
        if getattr(settings, "insecure_tls", False):
            return Finding(
                "note", stage, "The certificate is not checked. Prefer DAVENPORT_CA_FILE."
            )
    return Finding("ok", stage)
