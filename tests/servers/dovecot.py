"""Dovecot, as a capable IMAP server and, masked, as a poor one."""

import os
import shutil
import subprocess
from functools import cached_property
from itertools import count

import trustme
from imapclient import imap_utf7

from tests.servers.base import (
    DOMAIN,
    HOST,
    PASSWORD,
    Server,
    free_ports,
    fresh_name,
    program,
    require_root,
)
from tests.servers.imap_account import SPECIAL_FOLDERS, ImapAccount, crlf

_CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
rawlog_dir = {folder}/raw/%u
protocols = imap
listen = {host}
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
auth_mechanisms = plain xoauth2 oauthbearer
auth_failure_delay = 0
mail_location = maildir:~/Maildir
mail_fsync = never
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid=nobody gid=nogroup home={folder}/home/%n
}}
service imap-login {{
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
# Otherwise one bad password delays every later login by four seconds.
service anvil {{
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
namespace inbox {{
  inbox = yes
  separator = /
{mailboxes}
}}
{more}
"""
_MAILDIR_FLAGS = {"\\Draft": "D", "\\Flagged": "F", "\\Answered": "R", "\\Seen": "S"}
_serial = count(1_700_000_000)


class Dovecot(Server):
    """Any user name signs in. XOAUTH2 and OAUTHBEARER take the password as their token."""

    name = "dovecot"
    special_use = True
    more_config = ""

    def start(self):
        dovecot = program("dovecot", "dovecot-imapd")
        require_root()
        self.imap_port, self.tls_port = free_ports(2)
        self.ca_file = self.folder / "ca.pem"
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        certificate = authority.issue_cert("localhost", HOST)
        certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "server.pem")
        _make_for_nobody(self.folder / "home")
        _make_for_nobody(self.folder / "raw")
        config = _CONFIG.format(
            folder=self.folder,
            host=HOST,
            port=self.imap_port,
            tls_port=self.tls_port,
            password=PASSWORD,
            mailboxes="\n".join(map(self._mailbox, SPECIAL_FOLDERS)),
            more=self.more_config,
        )
        self.launch(dovecot, "-F", "-c", self.write("dovecot.conf", config), ports=[self.imap_port])

    def _mailbox(self, name):
        role = f"special_use = \\{name}" if self.special_use else ""
        return f"mailbox {name} {{\nauto = subscribe\n{role}\n}}"

    def account(self):
        return DovecotAccount(self, f"{fresh_name()}@{DOMAIN}")


class PoorDovecot(Dovecot):
    """Masking only hides: the extensions still work, so assert on `account.commands()`."""

    name = "dovecot-poor"
    special_use = False
    more_config = "imap_capability = IMAP4rev1 LITERAL+\nmail_max_userip_connections = 2"


class DovecotAccount(ImapAccount):
    def __init__(self, server, user):
        super().__init__(server, user)
        self._name = user.partition("@")[0]
        self._raw = server.folder / "raw" / user
        _make_for_nobody(self._raw)

    @cached_property
    def client(self):
        # Another domain reaches the same mail, outside the command log and the connection limit.
        return self.sign_in(f"{self._name}@other.test")

    def tls_env(self, mode="implicit"):
        port = self.server.tls_port if mode == "implicit" else self.port
        return self.env_at(port) | {"IMAP_TLS": mode, "DAVENPORT_CA_FILE": str(self.server.ca_file)}

    def commands(self):
        """Every line that Davenport sent after signing in, without its tag, in order."""
        stamped = [
            line.split(" ", 2)
            for log in self._raw.glob("*.in")
            for line in log.read_text(errors="replace").splitlines()
        ]
        return [line[-1] for line in sorted(stamped, key=lambda line: line[0])]

    def seed(self, messages, folder="INBOX", flags=()):
        self.client.ensure_folder(folder)
        self.client.folder_status(folder)  # Special folders reach the disk when first opened.
        maildir = self.server.folder / "home" / self._name / "Maildir"
        if folder != "INBOX":
            maildir /= "." + imap_utf7.encode(folder).decode().replace("/", ".")
        letters = "".join(sorted(_MAILDIR_FLAGS[flag] for flag in flags))
        for data in map(crlf, messages):
            name = f"{next(_serial)}.M{os.getpid()}.seed,S={len(data)},W={len(data)}:2,{letters}"
            (maildir / "cur" / name).write_bytes(data)
        subprocess.run(["chown", "-R", "nobody:", maildir / "cur"], check=True)
        # Dovecot rescans by the folder's time, which it reads to the second.
        os.utime(maildir / "cur", (next(_serial),) * 2)
        self.client.select_folder(folder, readonly=True)


def _make_for_nobody(folder):
    folder.mkdir()
    shutil.chown(folder, "nobody")
