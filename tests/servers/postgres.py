"""PostgreSQL from Debian, with a new database for whoever asks."""

import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from tests.servers.base import HOST, Server, Unavailable, free_ports, fresh_name, require_root

_AS_NOBODY = ("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups")


class Postgres(Server):
    name = "postgres"

    def start(self):
        if not (programs := max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)):
            raise Unavailable("needs the Debian package postgresql")
        require_root()
        [self.port] = free_ports(1)
        data = self.folder / "data"
        data.mkdir()
        shutil.chown(data, "nobody")
        create = [programs / "initdb", data, "-U", "davenport", "-A", "trust", "-E", "UTF8", "-N"]
        subprocess.run([*_AS_NOBODY, *create], cwd=self.folder, check=True, capture_output=True)
        options = ["-D", data, "-h", HOST, "-p", self.port, "-k", "", "-F"]
        self.launch(*_AS_NOBODY, programs / "postgres", *options, ports=[self.port])
        # It listens a moment before it admits anyone.
        for _ in range(300):
            with suppress(psycopg.OperationalError):
                self._admin = psycopg.connect(self._url("postgres"), autocommit=True)
                self.cleanup.callback(self._admin.close)
                return
            time.sleep(0.1)
        raise RuntimeError(f"postgres did not start:\n{self.log()}")

    def database(self):
        """The URL of an empty database."""
        name = fresh_name()
        self._admin.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    @contextmanager
    def outage(self, url):
        """What a restart or a failover does to those who use this database."""
        name = url.rpartition("/")[2]
        self._admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        self._admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s",
            [name],
        )
        yield
        self._admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

    def _url(self, name):
        return f"postgresql://davenport@{HOST}:{self.port}/{name}"
