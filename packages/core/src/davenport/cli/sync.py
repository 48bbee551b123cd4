"""`davenport sync`."""

import asyncio
from dataclasses import replace

import typer

from davenport.cli.running import with_context
from davenport.context import Context
from davenport.errors import DavenportError, MirrorLost, NotConfigured
from davenport.provider import Provider
from davenport.topics import SYNC
from davenport.untrusted import clean, one_line


def sync() -> None:
    """Fill the local mirror and the recall index to the end."""
    if not with_context(fill_mirrors):
        raise typer.Exit(1)


async def fill_mirrors(context: Context) -> bool:
    """Show progress, and say whether every service was filled."""
    from rich import progress as bars

    if not any(account.settings for account in context.workspace.config.accounts):
        raise NotConfigured("No account is set up. Run `davenport setup`.")
    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    tasks: dict[str, bars.TaskID] = {}

    async def fill(context: Context, provider: Provider, retry: bool = True) -> bool:
        service = f"{context.account} {provider.name}"

        def report(what: str, done: int, total: int) -> None:
            label = f"{service}: {one_line(what, 40)}"
            if label not in tasks:
                tasks[label] = display.add_task(label)
            display.update(tasks[label], completed=done, total=total)

        try:
            for answer in provider.answering:
                if answer.topic == SYNC:
                    await answer.function(context.accounts(provider).one, report)
        except MirrorLost:
            return retry and await fill(context, provider, retry=False)
        except DavenportError as error:
            typer.echo(f"{service}: {clean(str(error))}", err=True)
            return False
        return True

    with display:
        fills = (
            fill(replace(context, account=name), provider)
            for provider in context.catalog.providers
            for name in context.account_names(provider)
        )
        return all(await asyncio.gather(*fills))
