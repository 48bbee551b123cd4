"""Runs a function in a child process that cannot outlast its time or outgrow its memory."""

import asyncio
import json
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from davenport import errors

# The child reads strangers' files, so it inherits no credential.
_INHERITED = ("PATH", "PYTHONPATH", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "LD_LIBRARY_PATH")
_CHILD = "from davenport.capped import serve; serve()"


async def run_capped(
    function: Callable[..., Any], *arguments: object, seconds: float, megabytes: int = 1024
) -> Any:
    """Call a module-level function whose result is JSON. Past a cap, raise TooLarge.

    The function's own DavenportError is raised here again; any other failure is InvalidInput.
    """
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-c", _CHILD),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env={name: os.environ[name] for name in _INHERITED if name in os.environ},
    )
    try:
        async with asyncio.timeout(seconds):
            request = pickle.dumps((function, arguments, seconds, megabytes))
            output, _ = await child.communicate(request)
    except TimeoutError:
        raise errors.TooLarge(f"Reading this took over {seconds:g} s, and was stopped.") from None
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()
    if child.returncode:
        raise errors.TooLarge(f"Reading this crashed or needed over {megabytes} MB.")
    reply = json.loads(output)  # Never a pickle: the child may have been taken over.
    if "error" in reply:
        kinds = {kind.code: kind for kind in errors.DavenportError.__subclasses__()}
        raise kinds[reply["error"]](reply["message"])
    return reply["value"]


def serve() -> None:
    """The child's side."""
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # A library that prints must not spoil the reply.
    function, arguments, seconds, megabytes = pickle.load(sys.stdin.buffer)
    if sys.platform != "win32":
        import resource

        # The CPU limit ends a child whose parent was killed. macOS refuses the other limit.
        for limit, value in (
            (resource.RLIMIT_CPU, int(seconds) + 2),
            (resource.RLIMIT_AS, megabytes << 20),
        ):
            with suppress(ValueError, OSError):
                resource.setrlimit(limit, (value, value))
    try:
        reply = {"value": function(*arguments)}
    except errors.DavenportError as error:
        reply = {"error": error.code, "message": str(error)}
    except MemoryError:
        raise
    except Exception as error:
        message = f"This content is damaged and cannot be read ({type(error).__name__})."
        reply = {"error": errors.InvalidInput.code, "message": message}
    with channel:
        json.dump(reply, channel)
