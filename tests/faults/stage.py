"""A world with a fault proxy before each server, and a quick look at what it holds."""

import sqlite3
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from tests.faults.proxy import HOST, FaultProxy, Http, Imap
from tests.product.world import World
from tests.support.client import Dialog, Session, connect

READS = {
    "contacts": ("contacts_list", {}),
    "calendar": ("calendar_search", {"query": "filler"}),
    "mail": ("mail_find", {}),
    "passwords": ("passwords_search", {"query": "login"}),
}


@dataclass
class Stage:
    world: World
    home: Path
    proxies: dict
    """By provider."""
    env: dict
    d: Session = None

    async def read(self, provider, d=None):
        """What a provider lists, which must be all of it and fresh."""
        tool, arguments = READS[provider]
        result = await (d or self.d).plain(tool, **arguments)
        assert result.get("complete", True), result
        return result

    async def answer(self, tool, arguments, d=None):
        """The status of a write, or the code of its error."""
        result = await (d or self.d).raw(tool, **arguments)
        return result.content[0].text if result.is_error else result.structured_content["status"]

    async def history(self):
        return (await self.d.call("history", limit=2))["changes"]

    def contents(self, provider):
        """Each thing that the provider's writes can change, under a name of its own."""
        if provider == "passwords":
            vault = self.world.vault
            return {id: vault.read(id) for kind in ("password", "folder") for id in vault.ids(kind)}
        if provider == "mail":
            return self._mail() | self._records() | _files(self.home / "state" / "files")
        dav = self.world.dav
        return _files(dav.server.folder / "collection-root" / dav.user)

    def _mail(self):
        client = self.world.mail.client
        found = dict.fromkeys(client.folders())
        for folder in ("INBOX", "Drafts", "Trash", "Archive"):
            found |= {(folder, each.uid): each for each in client.messages(folder)}
        return found

    def _records(self):
        query = "SELECT name, kind FROM records WHERE kind = 'staged' OR kind LIKE '%:rules'"
        if not (file := self.home / "state" / "state.db").exists():
            return {}
        with closing(sqlite3.connect(file)) as database:
            return dict(database.execute(query))


def _files(folder):
    files = (path for path in folder.rglob("*") if ".Radicale.cache" not in path.parts)
    return {path: path.read_bytes() for path in files if path.is_file()}


def effect(before, after):
    """How many things were added, removed and changed."""
    changed = [name for name in before.keys() & after.keys() if before[name] != after[name]]
    return len(after.keys() - before.keys()), len(before.keys() - after.keys()), len(changed)


@asynccontextmanager
async def staged(world, home):
    """Davenport has not run yet."""
    async with AsyncExitStack() as stack:
        vault_port = urlsplit(world.env["NEXTCLOUD_URL"]).port
        targets = (world.mail.port, Imap()), (world.dav.port, Http()), (vault_port, Http())
        mail, dav, vault = [await stack.enter_async_context(FaultProxy(*t)) for t in targets]
        env = world.env | world.mail.env_at(mail.port) | world.dav.env_at(dav.port)
        env |= {"NEXTCLOUD_URL": f"http://{HOST}:{vault.port}", "DAVENPORT_HOME": str(home)}
        proxies = {"mail": mail, "contacts": dav, "calendar": dav, "passwords": vault}
        yield Stage(world, home, proxies, env)


@asynccontextmanager
async def running(stage):
    """With a server in this process, whose person says yes to everything."""
    async with connect(stage.env | {"DAVENPORT_CONFIRM": "token"}) as d:
        await stage.world.learn_ids(d)
    async with connect(stage.env, dialog=Dialog()) as stage.d:
        yield stage
