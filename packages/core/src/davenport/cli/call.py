"""`davenport tools` and `davenport call`: the tools from a shell, without an MCP client."""

import asyncio
import json
import sys
from difflib import get_close_matches
from typing import TYPE_CHECKING, Annotated, Any

import typer

from davenport.cli.running import with_context
from davenport.confirm.dialogs import InputRequired, RepeatedDialog
from davenport.context import Context
from davenport.errors import InvalidInput

if TYPE_CHECKING:
    from davenport.calls import Reply

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON for a program to read.")]


def tools(as_json: AsJson = False) -> None:
    """List the tools that the combined server offers."""

    async def show(context: Context) -> None:
        if as_json:
            from davenport.server import definition

            definitions = (definition(context.catalog, listed) for listed in context.catalog)
            print(json.dumps([d.model_dump(by_alias=True, exclude_none=True) for d in definitions]))
            return
        width = max(len(listed.name) for listed in context.catalog)
        for listed in context.catalog:
            purpose = listed.tool.description.partition(". ")[0].rstrip(".")
            print(f"{listed.name:{width}}  {purpose}")

    with_context(show)


def call(
    tool: Annotated[str, typer.Argument(help="A name from `davenport tools`.")],
    arguments: Annotated[str, typer.Argument(help="A JSON object; - reads it from stdin.")] = "{}",
    as_json: AsJson = False,
) -> None:
    """Run one tool. On a terminal, one that needs a yes asks for it."""

    async def run(context: Context) -> None:
        _show(await _reply(context, tool, _parse(arguments)), as_json)
        await asyncio.gather(*context.workspace.lingering, return_exceptions=True)

    with_context(run)


async def _reply(context: Context, tool: str, arguments: dict[str, Any]) -> Reply:
    from davenport import calls

    if not (listed := context.catalog.listed_as(tool)):
        near = get_close_matches(tool, context.catalog.tools, 1)
        hint = f"Did you mean {near[0]}?" if near else "See `davenport tools`."
        raise InvalidInput(f"There is no tool {tool}. {hint}")
    dialog = RepeatedDialog() if sys.stdin.isatty() and sys.stderr.isatty() else None
    try:
        return await calls.call(context, listed, arguments, dialog)
    except InputRequired as needed:
        yes = typer.confirm(needed.question, err=True)
        answered = RepeatedDialog(needed.state, yes, surely_shown=True)
        return await calls.call(context, listed, arguments, answered)


def _show(reply: Reply, as_json: bool) -> None:
    if reply.structured is None:
        typer.echo(reply.text, err=True)
        raise typer.Exit(1)
    if as_json:
        print(json.dumps(reply.structured), flush=True)
    else:
        from rich import print_json

        print_json(data=reply.structured)


def _parse(arguments: str) -> dict[str, Any]:
    try:
        parsed = json.loads(sys.stdin.buffer.read() if arguments == "-" else arguments or "{}")
    except ValueError as error:
        raise InvalidInput(f"The arguments are not JSON: {error}.") from None
    if not isinstance(parsed, dict):
        raise InvalidInput("""The arguments must be a JSON object, like '{"query": "anna"}'.""")
    return parsed
