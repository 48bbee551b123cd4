"""GNOME Keyring on a session bus of its own, and a keyring with the size limit of Windows's."""

import time

from jeepney import message_bus
from jeepney.io.blocking import open_dbus_connection
from keyring.errors import PasswordSetError

from tests.core.keyrings import MemoryKeyring
from tests.servers.base import Server, program

_BUS = """<busconfig>
  <listen>{address}</listen>
  <policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
  </policy>
</busconfig>"""


class SmallKeyring(MemoryKeyring):
    def set_password(self, service, username, password):
        if len(password) > 1280:
            raise PasswordSetError
        super().set_password(service, username, password)


class GnomeKeyring(Server):
    name = "gnome-keyring"

    def start(self):
        bus = program("dbus-daemon", "dbus-daemon")
        daemon = program("gnome-keyring-daemon", "gnome-keyring")
        self.address = f"unix:path={self.folder / 'bus'}"
        config = self.write("bus.conf", _BUS.format(address=self.address))
        self.launch(bus, "--nofork", "--config-file", config, ports=[])
        self._wait_until((self.folder / "bus").exists)
        folders = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"), str(self.folder))
        unlocked = 'printf login | exec "$0" --foreground --unlock --components=secrets'
        env = folders | {"DBUS_SESSION_BUS_ADDRESS": self.address}
        self.launch("sh", "-c", unlocked, daemon, ports=[], env=env)
        with open_dbus_connection(self.address) as connection:
            asking = message_bus.NameHasOwner("org.freedesktop.secrets")
            self._wait_until(lambda: connection.send_and_get_reply(asking).body[0])

    def _wait_until(self, ready):
        deadline = time.monotonic() + 60
        while not ready():
            assert time.monotonic() < deadline, self.log()
            time.sleep(0.02)
