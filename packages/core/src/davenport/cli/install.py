"""`davenport install`."""

from pathlib import Path
from typing import Annotated

import typer

from davenport.cli.running import explaining


def install(
    client: Annotated[
        str, typer.Argument(help="claude-code, claude-desktop, codex, cursor or vscode.")
    ],
    print_only: Annotated[
        bool, typer.Option("--print", help="Print the entry, and change no file.")
    ] = False,
    file: Annotated[Path | None, typer.Option(help="The client's file, if not the usual.")] = None,
    command: Annotated[str, typer.Option(help="The program to start, if not this one.")] = "",
) -> None:
    """Add Davenport to an MCP client's settings. The entry holds no secret."""
    from davenport.setup import clients
    from davenport.setup.documents import Document

    with explaining():
        chosen = clients.named(client)
        entry, path = chosen.entry(command), (file or chosen.file()).expanduser()
        if print_only:
            typer.echo(f"For {path}:", err=True)
            typer.echo(chosen.snippet(entry))
            return
        document = Document.read(path)
        if (text := chosen.with_entry(document, entry)) == document.text:
            typer.echo(f"{path} has this entry already.")
            return
        backup = document.back_up()
        document.replace(text)
    typer.echo(f"Added `{clients.NAME}` to {path}. Restart {chosen.title} to use it.")
    if backup:
        typer.echo(f"The file as it was: {backup}")
