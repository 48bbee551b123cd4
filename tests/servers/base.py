"""What the servers share: a folder, free ports, and a process that never outlives us."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

HOST = "127.0.0.1"
DOMAIN = "example.test"
PASSWORD = "plum-otter-7391-lantern"

# Our end of the pipe closes however we die, and the watcher then ends its own process group.
_WATCHED = 'exec 3<&0; (read _ <&3; kill 0) & exec "$@" </dev/null 3<&-'


class Unavailable(Exception):
    """This machine lacks something that the server needs."""


def program(name, package):
    path = shutil.which(name, path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/sbin")
    if path is None:
        raise Unavailable(f"needs the Debian package {package}")
    return path


def require_root():
    if os.name != "posix" or os.geteuid() != 0:
        raise Unavailable("needs root, to run as the user nobody")


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [sock.getsockname()[1] for sock in held]


def fresh_name():
    return f"u{secrets.token_hex(5)}"


class Server:
    """A context manager. Subclasses define `start`, and push what must be undone on `cleanup`."""

    name: str

    def __enter__(self):
        with ExitStack() as self.cleanup:
            # Not pytest's tmp_path: servers that drop to nobody fail below a 0700 folder.
            self.folder = Path(tempfile.mkdtemp(prefix=f"davenport-{self.name}-"))
            self.cleanup.callback(shutil.rmtree, self.folder, ignore_errors=True)
            self.folder.chmod(0o755)
            self.start()
            self.cleanup = self.cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self.cleanup.close()

    def launch(self, *command, ports, env=None):
        """Run the server's process until we exit, and wait for it to listen."""
        if os.name != "posix":
            raise Unavailable("needs a POSIX system")
        with (self.folder / "log").open("ab") as log:
            process = subprocess.Popen(
                ["sh", "-c", _WATCHED, "sh", *map(str, command)],
                cwd=self.folder,
                env={**os.environ, **(env or {})},
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.cleanup.callback(_stop, process)
        deadline = time.monotonic() + 90
        while not all(map(_listens, ports)):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{self.name} did not start:\n{self.log()}")
            time.sleep(0.03)

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def write(self, name, text, mode=0o644):
        path = self.folder / name
        path.write_text(text)
        path.chmod(mode)
        return path


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _stop(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
    process.stdin.close()
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
