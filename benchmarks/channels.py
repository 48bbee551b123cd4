"""Davenport's other two ways in, behind the same interface as a session on stdio."""

import asyncio
import json
import resource
import subprocess

import httpx

from benchmarks.session import PATIENCE_SECONDS, Answer, Caller, cpu_seconds
from tests.hosted.deployments import Replica
from tests.hosted.visitors import Browser
from tests.support.client import command

_VERSION = "2026-07-28"
_META = {
    "io.modelcontextprotocol/protocolVersion": _VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Shell(Caller):
    """`davenport call`: a new process each time."""

    def __init__(self, env):
        self._env = env
        self.tools = json.loads(self._run("tools").stdout)

    def cpu_seconds(self):
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def _call(self, tool, arguments):
        done = self._run("call", tool, json.dumps(arguments))
        if done.returncode:
            return Answer(done.stderr, {}, failed=True)
        return Answer(done.stdout, json.loads(done.stdout), failed=False)

    def _run(self, *arguments):
        return subprocess.run(
            [command(), *arguments, "--json"],
            env=self._env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass


class Hosted(Caller):
    """`davenport serve --http`, with one person signed in through OAuth."""

    def __init__(self, env, home, address):
        self._replica = Replica(env | {"DAVENPORT_ALLOWED_USERS": address}, home)
        self._address = address

    def cpu_seconds(self):
        return cpu_seconds(self._replica.process.pid)

    def request(self, method, params):
        headers = {"Mcp-Protocol-Version": _VERSION, "Mcp-Method": method}
        headers |= {"Mcp-Name": params["name"]} if "name" in params else {}
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": _META}}
        response = self._http.post("/mcp", json=body, headers=headers).raise_for_status()
        # A slow answer comes as the last event of a stream.
        return json.loads(response.text.rpartition("\ndata: ")[2])

    async def _sign_in(self):
        async with Browser(self._replica.url) as browser:
            await browser.sign_in(self._address)
            return await browser.grant(unattended="yes")

    def __enter__(self):
        try:
            self._replica.wait_until_serving()
            accept = {"Accept": "application/json, text/event-stream"}
            self._http = httpx.Client(
                base_url=self._replica.url,
                headers=asyncio.run(self._sign_in()).headers | accept,
                timeout=PATIENCE_SECONDS,
                trust_env=False,
            )
            self.tools = self.request("tools/list", {})["result"]["tools"]
        except BaseException:
            self._replica.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._http.close()
        self._replica.__exit__()
