"""An MCP server on stdio, driven by a client so bare that it adds nothing to a timing."""

import json
import subprocess
import time
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from threading import Timer

PATIENCE_SECONDS = 120
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}


@dataclass(frozen=True)
class Answer:
    text: str
    data: dict
    failed: bool

    @classmethod
    def of(cls, message):
        if "error" in message:
            return cls(message["error"]["message"], {}, failed=True)
        result = message["result"]
        text = "\n".join(block.get("text", "") for block in result["content"])
        return cls(text, result.get("structuredContent") or {}, result.get("isError", False))


class Caller:
    """Subclasses define `cpu_seconds()`, and `request(method, params)` or `_call`."""

    def call(self, tool, arguments):
        """A call that asks for confirmation gets it at once, by a second call with the token."""
        answer = self._call(tool, arguments)
        if token := answer.data.get("confirm_token"):
            return self._call(tool, arguments | {"confirm_token": token})
        return answer

    def _call(self, tool, arguments):
        return Answer.of(self.request("tools/call", {"name": tool, "arguments": arguments}))


class Session(Caller):
    """`env` is the process's whole environment, and `home` its folder and the place of its log."""

    def __init__(self, command, env, home):
        self._ids = count(1)
        self._log = home / "stderr"
        began = time.perf_counter()
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                command,
                env=env,
                cwd=home,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self.request("initialize", HELLO)
        self._send({"method": "notifications/initialized"})
        self.tools = self.request("tools/list", {})["result"]["tools"]
        self.start_seconds = time.perf_counter() - began

    def cpu_seconds(self):
        return cpu_seconds(self.process.pid)

    def begin(self, tool, arguments):
        """Make a call whose answer nobody waits for."""
        params = {"name": tool, "arguments": arguments}
        self._send({"id": next(self._ids), "method": "tools/call", "params": params})

    def request(self, method, params):
        watchdog = Timer(PATIENCE_SECONDS, self.process.kill)
        watchdog.start()
        try:
            self._send({"id": (id := next(self._ids)), "method": method, "params": params})
            for message in map(json.loads, self.process.stdout):
                if message.get("id") == id and "method" not in message:
                    return message
        finally:
            watchdog.cancel()
        raise RuntimeError(f"{self.process.args[0]} ended:\n{self._log.read_text()[-2000:]}")

    def _send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.process.stdin.flush()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()


def cpu_seconds(pid):
    """Of all the process's threads. This is how clock_getcpuclockid(3) names the clock on Linux."""
    return time.clock_gettime(~pid << 3 | 2)


def resident_megabytes(pid):
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    return int(status["VmRSS"].split()[0]) * 1024 / 1e6
