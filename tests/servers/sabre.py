"""Debian's sabre/dav 1.8, as the poor DAV server: no sync, no scheduling, no keep-alive."""

import sqlite3
from contextlib import closing
from pathlib import Path

from tests.servers.base import (
    DOMAIN,
    HOST,
    PASSWORD,
    Server,
    Unavailable,
    free_ports,
    fresh_name,
    program,
)
from tests.servers.dav_account import DavAccount

_SCHEMAS = Path("/usr/share/doc/php-sabre-dav/examples/sql")
_SCRIPT = r"""<?php
error_reporting(E_ERROR);
require 'Sabre/autoload.php';
$db = new PDO('sqlite:' . __DIR__ . '/db');
$db->exec('PRAGMA synchronous=OFF');
class Auth extends Sabre\DAV\Auth\Backend\AbstractBasic {
  function validateUserPass($user, $password) { return $password === getenv('PASSWORD'); }
}
$principals = new Sabre\DAVACL\PrincipalBackend\PDO($db);
$server = new Sabre\DAV\Server([
  new Sabre\CalDAV\Principal\Collection($principals),
  new Sabre\CalDAV\CalendarRootNode($principals, new Sabre\CalDAV\Backend\PDO($db)),
  new Sabre\CardDAV\AddressBookRoot($principals, new Sabre\CardDAV\Backend\PDO($db)),
]);
$server->setBaseUri('/');
$server->addPlugin(new Sabre\DAV\Auth\Plugin(new Auth, 'test'));
$server->addPlugin(new Sabre\CalDAV\Plugin);
$server->addPlugin(new Sabre\CardDAV\Plugin);
$server->addPlugin(new Sabre\DAVACL\Plugin);
$server->exec();
"""


class Sabre(Server):
    name = "sabre"

    def start(self):
        php = program("php", "php-cli")
        schemas = [schema.read_text() for schema in _SCHEMAS.glob("sqlite.*")]
        if not schemas:
            raise Unavailable("needs the Debian packages php-sabre-dav and php-sqlite3")
        self._database = self.cleanup.enter_context(
            closing(sqlite3.connect(self.folder / "db", isolation_level=None))
        )
        self._database.executescript("PRAGMA synchronous=OFF;" + ";".join(schemas))
        [self.dav_port] = free_ports(1)
        self.launch(
            *(php, "-d", "opcache.enable_cli=1", "-S", f"{HOST}:{self.dav_port}"),
            self.write("server.php", _SCRIPT),
            ports=[self.dav_port],
            env={"PASSWORD": PASSWORD},
        )

    def account(self):
        user = fresh_name()
        address = f"{user}@{DOMAIN}"
        self._database.execute(
            "INSERT INTO principals (uri, email) VALUES (?, ?)", (f"principals/{user}", address)
        )
        homes = f"/addressbooks/{user}/", f"/calendars/{user}/"
        return DavAccount(self, user, address, *homes).furnish()
