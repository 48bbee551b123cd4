"""Talk to Davenport as an assistant does: through the MCP SDK's client."""

import os
import shutil
import sysconfig
import tempfile
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from unittest.mock import patch

import anyio
from mcp import Client, StdioServerParameters, stdio_client
from mcp_types import ElicitResult

from davenport.untrusted import unfence


class ToolError(Exception):
    def __init__(self, text):
        super().__init__(text)
        self.text = text
        self.code = text.partition(":")[0]


class Dialog:
    """The person at the client's dialogs. `questions` keeps what they were asked.

    An answer is "accept", "decline", "cancel", "hang" or an `ElicitResult`, and the last one
    repeats. A refusal comes after `delay` seconds, as an instant one counts as never shown.
    """

    def __init__(self, *answers, delay=0.6):
        self.questions = []
        self.requests = []
        self._answers = answers or ("accept",)
        self._delay = delay

    async def __call__(self, _context, request):
        answer = self._answers[min(len(self.questions), len(self._answers) - 1)]
        self.questions.append(request.message)
        self.requests.append(request)
        if isinstance(answer, ElicitResult):
            return answer
        if answer == "accept":
            fields = request.requested_schema.get("properties", {})
            ticked = {name: True for name, field in fields.items() if field["type"] == "boolean"}
            return ElicitResult(action="accept", content=ticked)
        await anyio.sleep(float("inf") if answer == "hang" else self._delay)
        return ElicitResult(action=answer)


class Session:
    def __init__(self, client, log):
        self.client = client
        self._log = log

    async def raw(self, tool, /, **arguments):
        return await self.client.call_tool(tool, arguments)

    async def call(self, tool, /, **arguments):
        """The structured result, fences and all."""
        result = await self.raw(tool, **arguments)
        if result.is_error:
            raise ToolError(result.content[0].text)
        return result.structured_content

    async def plain(self, tool, /, **arguments):
        """The structured result, with the fences and datamarks taken out of its strings."""
        return _unfenced(await self.call(tool, **arguments))

    async def error(self, tool, /, **arguments):
        """The error of a call that must fail."""
        result = await self.raw(tool, **arguments)
        assert result.is_error, f"{tool} succeeded: {result.structured_content}"
        return ToolError(result.content[0].text)

    async def confirm(self, tool, /, **arguments):
        """Call a tool that must ask, then again with its token."""
        asked = await self.call(tool, **arguments)
        assert asked["status"] == "needs_confirmation", asked
        return await self.call(tool, **arguments, confirm_token=asked["confirm_token"])

    async def tools(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}

    @property
    def log(self):
        """What a server on stdio has written to stderr."""
        return self._log.read_text(errors="replace")


def _unfenced(value):
    match value:
        case str():
            return unfence(value)
        case list():
            return [_unfenced(item) for item in value]
        case dict():
            return {key: _unfenced(item) for key, item in value.items()}
    return value


def command(name="davenport"):
    """The path of an installed command."""
    return shutil.which(name, path=sysconfig.get_path("scripts"))


@asynccontextmanager
async def connect(env=None, alone=None, mode="auto", stdio=False, dialog=None):
    """A session with the server that `env` configures, in this process unless `stdio`.

    `stdio` may also be the arguments of the `davenport` command, in place of `serve`.
    """
    env = {name: str(value) for name, value in (env or {}).items()}
    try:
        async with AsyncExitStack() as stack:
            log = None
            if stdio:
                log = Path(stack.enter_context(tempfile.TemporaryDirectory()), "stderr")
                server = _launched(env, alone, stdio, stack.enter_context(log.open("w")))
            else:
                from davenport.server import open_server

                with patch.dict(os.environ, env):
                    server = await stack.enter_async_context(open_server(alone=alone))
            client = Client(server, mode=mode, elicitation_callback=dialog)
            yield Session(await stack.enter_async_context(client), log)
    except BaseExceptionGroup as group:
        # Task groups wrap a test's own failure, which would hide it from pytest.raises.
        error = group
        while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
            error = error.exceptions[0]
        raise error from error.__cause__


def _launched(env, alone, stdio, log):
    if alone:
        program, arguments = command(f"davenport-{alone}"), []
    else:
        program, arguments = command(), ["serve"] if stdio is True else list(stdio)
    parameters = StdioServerParameters(command=program, args=arguments, env=os.environ | env)
    return stdio_client(parameters, errlog=log)
