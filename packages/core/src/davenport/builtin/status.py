"""`status`: who is signed in, and how each service is doing."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.metadata import version

from davenport.builtin.declaration import core
from davenport.context import Context
from davenport.errors import DavenportError
from davenport.provider import Provider
from davenport.topics import STATUS, Health


@dataclass(frozen=True)
class Service:
    service: str
    account: str
    reachable: bool
    host: str = ""
    user: str = ""
    addresses: Sequence[str] = ()
    read_only: bool = False
    capabilities: Sequence[str] = ()
    mirrored: int | None = None
    total: int | None = None
    error: str = ""


@dataclass(frozen=True)
class Status:
    time: datetime
    timezone: str
    version: str
    services: Sequence[Service]
    not_configured: Sequence[str] = ()
    failed_to_load: Sequence[str] = ()


@core.read("status")
async def status(context: Context) -> Status:
    """Who is signed in, whether each service answers, and the person's local time."""
    providers = context.catalog.providers
    checks = [
        _check(replace(context, account=name), provider)
        for provider in providers
        for name in context.account_names(provider)
    ]
    return Status(
        time=context.now(),
        timezone=context.timezone.key,
        version=version("davenport-mcp"),
        services=await asyncio.gather(*checks),
        not_configured=[
            str(context.no_account(provider))
            for provider in providers
            if not context.workspace.config.accounts_of(provider.name)
        ],
        failed_to_load=[f"{name}: {why}" for name, why in context.catalog.broken.items()],
    )


async def _check(context: Context, provider: Provider) -> Service:
    config = context.workspace.config.account(provider.name, context.account)
    service = Service(provider.name, config.name, False, read_only=config.read_only)
    if config.settings:
        service = replace(service, host=config.settings.endpoint, user=config.settings.login)
    health = Health()
    try:
        for answer in provider.answering:
            if answer.topic == STATUS:
                health = await answer.function(context.accounts(provider).one, None)
    except DavenportError as error:
        return replace(service, error=f"{error.code}: {error}")
    return replace(
        service,
        reachable=True,
        addresses=list(dict.fromkeys((*config.addresses, *health.addresses))),
        capabilities=health.capabilities,
        mirrored=health.mirrored,
        total=health.total,
    )
