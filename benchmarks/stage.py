"""The servers, and the world to seed them with."""

import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random
from urllib.parse import unquote, urlsplit

from benchmarks.radicale_tls import TlsRadicale
from benchmarks.world import World
from benchmarks.world.language import COMPANIES
from davenport_demo.vault import VaultServer, VaultUser
from tests.servers.cyrus import Cyrus
from tests.servers.dav_account import DavAccount
from tests.servers.dovecot import Dovecot, DovecotAccount
from tests.servers.imap_account import ImapAccount

_UNREAD = 10


@dataclass(frozen=True)
class Stage:
    world: World
    mail: ImapAccount
    dav: DavAccount
    vault: VaultUser
    vault_env: dict[str, str]
    folder: Path
    """For the homes of the MCP servers, and removed afterwards."""

    @property
    def ca_file(self):
        bundle = self.folder / "ca.pem"
        if not bundle.exists():
            servers = (self.mail.server, self.dav.server)
            bundle.write_bytes(b"".join(server.ca_file.read_bytes() for server in servers))
        return bundle

    def new_home(self):
        return Path(tempfile.mkdtemp(dir=self.folder))

    def seed(self):
        world, dav = self.world, self.dav
        letters = [message.data for message in world.mailbox.inbox]
        self.mail.seed(letters[:-_UNREAD], flags=["\\Seen"])
        self.mail.seed(letters[-_UNREAD:])
        store = _write_files if isinstance(dav.server, TlsRadicale) else _upload
        store(dav, dav.book, {f"{uid}.vcf": data for uid, data in world.book.cards.items()})
        store(dav, dav.calendar, {f"{event.uid}.ics": event.data for event in world.agenda.events})
        _seed_vault(self.vault, world.size)


@contextmanager
def staged(size, cyrus=False):
    """Dovecot and Radicale, or Cyrus for both; and the stand-in for a vault. One login fits all."""
    with ExitStack() as stack:
        enter = stack.enter_context
        if cyrus:
            dav = enter(enter(Cyrus()).dav_account())
            mail = enter(ImapAccount(dav.server, dav.user))
        else:
            dav = enter(enter(TlsRadicale()).account())
            mail = enter(DovecotAccount(enter(Dovecot()), dav.user))
        vault = enter(VaultServer())
        owner = vault.add_user("sam")
        folder = Path(enter(tempfile.TemporaryDirectory()))
        yield Stage(World(size, dav.user), mail, dav, owner, vault.environment(owner), folder)


def _upload(dav, collection, items):
    for name, data in items.items():
        dav.client.store(collection + name, data)


def _write_files(dav, collection, items):
    """Each is named for its UID, as most programs name them and one peer expects."""
    folder = dav.server.folder / f"collection-root{unquote(urlsplit(collection).path)}"
    for name, data in items.items():
        (folder / name).write_bytes(data)
    dav.client.timeout = 1800
    dav.client.children(collection)  # Radicale parses and caches new files when it lists them.


def _seed_vault(user, size):
    chance = Random(size.seed)
    for number in range(size.logins):
        company = chance.choice(COMPANIES)
        user.add_password(
            f"{company} {number}",
            chance.randbytes(12).hex(),
            username=f"user{number}@example.org",
            url=f"https://{company.lower()}.example/login",
        )
