"""Hosted deployments to test: in this process, or as the real command."""

import asyncio
import os
import signal
import subprocess
from contextlib import asynccontextmanager
from dataclasses import dataclass
from unittest.mock import patch

import sqlalchemy as sa

from davenport.storage import tables
from davenport_hosted.deployment import Deployment
from davenport_hosted.serving import listen, open_server
from tests.servers.base import HOST, free_ports
from tests.support.client import command

KEY = "a key for the hosted tests only"


def operator_settings(*accounts):
    """Where the accounts' servers are, without anyone's login."""
    env = {name: value for account in accounts for name, value in account.env.items()}
    return {
        name: value
        for name, value in env.items()
        if not name.endswith(("_USER", "_USERNAME", "_PASSWORD"))
    }


@dataclass
class Running:
    url: str
    deployment: Deployment

    def stored(self):
        """Every row of the state database as text: first as it lies there, then unsealed."""
        store, raw, opened = self.deployment.shared.store, [], []
        with store.state.engine.connect() as db:
            for table in tables.metadata.sorted_tables:
                for row in db.execute(sa.select(table)).mappings():
                    raw.append(repr(dict(row)))
                    key = [row[column.name] for column in table.primary_key]
                    opened += [
                        repr(store.key.unseal(row[column.name], tables.place(column, *key)))
                        for column in table.columns
                        if isinstance(row[column.name], bytes)
                    ]
        return "\n".join(raw), "\n".join(raw + opened)


@asynccontextmanager
async def serve(env, port=0):
    with listen(HOST, port) as listener:
        port = listener.getsockname()[1]
        with patch.dict(os.environ, {"DAVENPORT_KEY": KEY} | {k: str(v) for k, v in env.items()}):
            started = asyncio.get_running_loop().create_future()
            # In a task of its own, so that a test's failure is not wrapped by the server's groups.
            serving = asyncio.create_task(_serve(listener, port, started))
            await asyncio.wait([started, serving], return_when=asyncio.FIRST_COMPLETED)
        server = started.result() if started.done() else serving.result()
        try:
            yield Running(f"http://{HOST}:{port}", server.deployment)
        finally:
            server.should_exit = True
            await serving


async def _serve(listener, port, started):
    async with open_server(HOST, port) as server:
        started.set_result(server)
        await server._serve([listener])  # `serve` would take over this process's signals.


class Replica:
    """`davenport serve --http` in a process of its own."""

    def __init__(self, env, home):
        [port] = free_ports(1)
        self.url = f"http://{HOST}:{port}"
        self.process = subprocess.Popen(
            [command(), "serve", "--http", "--port", str(port)],
            env=os.environ | {"DAVENPORT_KEY": KEY, "DAVENPORT_HOME": str(home)} | env,
            stderr=subprocess.PIPE,
            text=True,
        )

    def wait_until_serving(self):
        said = self.process.stderr.readline()
        assert "Serving" in said, said + self.stop()
        return self

    def stop(self, number=signal.SIGTERM):
        """What it logged."""
        self.process.send_signal(number)
        return self.process.communicate(timeout=60)[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.returncode is None:
            self.stop(signal.SIGKILL)
