"""The commands' entry points. Serving starts without loading the command-line machinery."""

import asyncio
import atexit
import gc
import sys
from contextlib import suppress

from davenport.errors import DavenportError

# httpx loads its own command line, with rich and pygments, unless that cannot be imported.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
# A call takes the GIL back many times, and waits this long each time while a thread is parsing.
sys.setswitchinterval(0.001)


def main() -> None:
    if sys.argv[1:] == ["serve"]:
        serve("")
    else:
        from davenport.cli import app

        atexit.register(gc.freeze)  # The last collection would take a fifth of a command's time.
        app(prog_name="davenport")


def serve_alone(provider: str) -> None:
    if sys.argv[1:]:
        print(f"Serves {provider} over MCP on stdio, and takes no arguments. See `davenport -h`.")
        sys.exit(0 if sys.argv[1] in ("-h", "--help") else 2)
    serve(provider)


def serve(alone: str) -> None:
    # Imports make many objects and no garbage, so collecting during them only costs time.
    gc.disable()
    from davenport.stdio import serve_stdio

    gc.freeze()
    gc.enable()
    try:
        with suppress(KeyboardInterrupt):
            asyncio.run(serve_stdio(alone))
    except DavenportError as error:
        sys.exit(f"davenport: {error}")
