"""Cyrus: IMAP, CalDAV and CardDAV for the same users, with scheduling.

Installing its packages would remove Dovecot, so they are only unpacked, once per machine.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

from filelock import FileLock

from tests.servers.base import (
    DOMAIN,
    HOST,
    PASSWORD,
    Server,
    Unavailable,
    free_ports,
    fresh_name,
    program,
    require_root,
)
from tests.servers.dav_account import DavAccount
from tests.servers.imap_account import SPECIAL_FOLDERS, ImapAccount

# Not below root's home, which the user nobody cannot read.
_UNPACKED = Path("/var/cache/davenport-tests/cyrus")
_PROGRAMS = _UNPACKED / "usr/lib/cyrus/bin"
_PACKAGES = ("cyrus-common", "cyrus-imapd", "cyrus-caldav", "sasl2-bin")

_SETTINGS = """\
configdirectory: {folder}/conf
defaultpartition: default
partition-default: {folder}/spool
sievedir: {folder}/sieve
temp_path: {folder}/tmp
cyrus_user: nobody
servername: {domain}
virtdomains: userid
calendar_user_address_set: {domain}
allowplaintext: yes
unixhierarchysep: yes
sasl_pwcheck_method: auxprop
sasl_auxprop_plugin: sasldb
sasl_sasldb_path: {folder}/sasldb
sasl_mech_list: PLAIN LOGIN
failedloginpause: 0
autocreate_quota: 0
autocreate_inbox_folders: {special}
{roles}
httpmodules: caldav carddav
sendmail: {folder}/sendmail
"""
_SERVICES = """\
START {{
  recover cmd="{programs}/ctl_cyrusdb -C {settings} -r"
}}
SERVICES {{
  imap cmd="{programs}/imapd -C {settings}" listen="{host}:{imap_port}" proto="tcp4"
  http cmd="{programs}/httpd -C {settings}" listen="{host}:{dav_port}" proto="tcp4"
}}
"""
# Cyrus runs "sendmail -bs" and speaks SMTP to it.
_SENDMAIL = r"""#!/bin/sh
f=$(mktemp "${0%/*}/out/XXXXXX.smtp"); printf '220 stub\r\n'
while IFS= read -r l; do
  printf '%s\n' "$l" >>"$f"
  if [ "$data" ]; then [ "$l" = "$(printf '.\r')" ] && data= && printf '250 ok\r\n'; continue; fi
  case $l in
    DATA*) data=1; printf '354 go\r\n';;
    QUIT*) printf '221 bye\r\n'; exit;;
    *) printf '250 ok\r\n';;
  esac
done
"""


class Cyrus(Server):
    name = "cyrus"

    def start(self):
        require_root()
        self._env = {"LD_LIBRARY_PATH": str(_unpack())}
        self.imap_port, self.dav_port = free_ports(2)
        for name in ("conf/db", "conf/socket", "spool", "sieve", "tmp", "out"):
            (self.folder / name).mkdir(parents=True)
        settings = self.write(
            "imapd.conf",
            _SETTINGS.format(
                folder=self.folder,
                domain=DOMAIN,
                special="|".join(SPECIAL_FOLDERS),
                roles="\n".join(f"xlist-{name.lower()}: {name}" for name in SPECIAL_FOLDERS),
            ),
        )
        services = self.write(
            "cyrus.conf",
            _SERVICES.format(
                programs=_PROGRAMS,
                settings=settings,
                host=HOST,
                imap_port=self.imap_port,
                dav_port=self.dav_port,
            ),
        )
        self.write("sendmail", _SENDMAIL, 0o755)
        self._add_user()  # Creates the password file, which must belong to nobody too.
        subprocess.run(["chown", "-R", "nobody:", self.folder], check=True)
        self.launch(
            *(_PROGRAMS / "master", "-D", "-C", settings, "-M", services),
            *("-p", self.folder / "master.pid"),
            ports=[self.imap_port, self.dav_port],
            env=self._env,
        )

    def _add_user(self):
        name = fresh_name()
        command = [_UNPACKED / "usr/sbin/saslpasswd2", "-p", "-c", "-f", self.folder / "sasldb"]
        subprocess.run([*command, "-u", DOMAIN, name], input=PASSWORD.encode(), check=True)
        return f"{name}@{DOMAIN}"

    def imap_account(self):
        return ImapAccount(self, self._add_user())

    def dav_account(self):
        with self.imap_account() as mail:
            mail.client.noop()  # The first IMAP login creates the user's storage.
        return CyrusDavAccount(self, mail.user)


class CyrusDavAccount(DavAccount):
    def __init__(self, server, user):
        homes = (f"/dav/{kind}/user/{user}/" for kind in ("addressbooks", "calendars"))
        super().__init__(server, user, user, *homes)
        self.book = f"{self.book_home}Default/"
        self.calendar = f"{self.calendar_home}Default/"
        self.client.rename(self.book, "Contacts")
        self.client.rename(self.calendar, "Calendar")

    def sent(self):
        """Each SMTP conversation that names this user. Local users get no mail, but the event."""
        files = sorted((self.server.folder / "out").iterdir(), key=lambda f: f.stat().st_mtime_ns)
        return [text for file in files if self.user in (text := file.read_text())]


def _unpack():
    """Return the folder of Cyrus's own libraries."""
    _UNPACKED.parent.mkdir(exist_ok=True)
    with FileLock(_UNPACKED.with_suffix(".lock")):
        if not _UNPACKED.exists():
            _download()
    libraries = next(_UNPACKED.glob("usr/lib/*-linux-gnu"))
    linked = subprocess.run(
        [program("ldd", "libc-bin"), _PROGRAMS / "httpd", _PROGRAMS / "imapd"],
        env={"LD_LIBRARY_PATH": str(libraries)},
        capture_output=True,
        text=True,
    )
    if missing := {line.split()[0] for line in linked.stdout.splitlines() if "not found" in line}:
        raise Unavailable(f"needs the libraries {', '.join(sorted(missing))}")
    return libraries


def _download():
    command = [program("apt-get", "apt"), "-qq", "download", *_PACKAGES]
    with tempfile.TemporaryDirectory(dir=_UNPACKED.parent) as scratch:
        result = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
        if result.returncode:
            raise Unavailable(f"apt-get could not download it: {result.stderr.strip()}")
        for package in Path(scratch).glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, Path(scratch, "root")], check=True)
        shutil.move(Path(scratch, "root"), _UNPACKED)
