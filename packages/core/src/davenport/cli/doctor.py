"""`davenport doctor`."""

import asyncio
from typing import Annotated

import typer

from davenport.untrusted import clean

_COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}


def doctor(
    private: Annotated[
        bool, typer.Option("--private", help="Also show your hosts, user names and folders.")
    ] = False,
) -> None:
    """Check the settings, the key and every service. The report is safe to publish."""
    from davenport.logs import start_logging
    from davenport.plugins import load_plugins
    from davenport.setup.doctor import examine
    from davenport.text import counted

    start_logging()
    sections = asyncio.run(examine(load_plugins(), private=private))
    for section in sections:
        typer.secho(clean(section.title), bold=True)
        for finding in section.findings:
            verdict = typer.style(f"{finding.verdict:4}", _COLOURS[finding.verdict])
            typer.echo(f"  {verdict}  {finding.subject:13} {clean(finding.text)}".rstrip())
        typer.echo()
    failed = sum(each.verdict == "FAIL" for section in sections for each in section.findings)
    typer.echo(f"{counted(failed, 'check')} failed." if failed else "Everything works.")
    if not private:
        typer.echo("Your own hosts, names and folders are left out; --private shows them.")
    if failed:
        raise typer.Exit(1)
