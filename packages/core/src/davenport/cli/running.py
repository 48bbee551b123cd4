"""What the subcommands share: one way to fail, and one way to get a Context."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

import typer

from davenport.context import Context
from davenport.errors import DavenportError
from davenport.untrusted import clean
from davenport.workspace import missing_extra


@contextmanager
def explaining(extra: str = "") -> Iterator[None]:
    """End with a message in place of a traceback. A missing module means that `extra` is."""
    try:
        try:
            yield
        except ModuleNotFoundError as error:
            if not extra:
                raise
            raise missing_extra(extra, error) from None
    except DavenportError as error:
        typer.echo(f"davenport: {clean(str(error))}", err=True)
        raise typer.Exit(1) from None
    except OSError as error:
        if not error.filename:
            raise
        typer.echo(f"davenport: {error.filename} cannot be used: {error.strerror}.", err=True)
        raise typer.Exit(1) from None


def with_context[T](work: Callable[[Context], Awaitable[T]]) -> T:
    from davenport.startup import open_context

    async def run() -> T:
        async with open_context(logging=True) as context:
            return await work(context)

    with explaining():
        return asyncio.run(run())
