"""`davenport serve` and `davenport demo`."""

from importlib import import_module
from typing import Annotated

from typer import Option

from davenport import launch
from davenport.cli.running import explaining


def serve(
    http: Annotated[bool, Option("--http", help="Serve several people over HTTP.")] = False,
    host: Annotated[str, Option(help="With --http: the address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(help="With --http: the port.")] = 8000,
) -> None:
    """Run the combined server on stdio, for an MCP client to start."""
    if not http:
        launch.serve("")
        return
    with explaining("hosted"):
        import_module("davenport_hosted").run(host, port)


def demo(
    serve: Annotated[bool, Option("--serve", help="Be an MCP server on the demo's data.")] = False,
) -> None:
    """Try Davenport on an invented person's week. No account is touched."""
    with explaining("demo"):
        import_module("davenport_demo").run(serve)
