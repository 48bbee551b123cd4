"""`davenport sync`."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import typer

from davenport.cli.running import with_context
from davenport.context import Context
from davenport.errors import DavenportError, MirrorLost, NotConfigured
from davenport.topics import SYNC, Progress
from davenport.untrusted import clean, one_line

_REBUILDS = 3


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

    async def fill(service: str, ask: Callable[[Progress], Awaitable[None]]) -> bool:
        def report(what: str, done: int, total: int) -> None:
            label = f"{service}: {one_line(what, 40)}"
            if label not in tasks:
                tasks[label] = display.add_task(label)
            display.update(tasks[label], completed=done, total=total)

        try:
            for _ in range(_REBUILDS):
                with suppress(MirrorLost):
                    await ask(report)
                    return True
            problem = "Its mirror keeps being damaged. Run `davenport doctor`."
        except DavenportError as error:
            problem = clean(str(error))
        typer.echo(f"{service}: {problem}", err=True)
        return False

    with display:
        fills = (fill(f"{a.name} {a.provider}", ask) for a, ask in context.each_account(SYNC))
        return all(await asyncio.gather(*fills))
