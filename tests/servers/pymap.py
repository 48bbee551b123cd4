"""pymap, the demo's IMAP server: few extensions and a non-standard BODYSTRUCTURE."""

from davenport_demo.servers.imap import serve_imap
from tests.servers.base import DOMAIN, PASSWORD, Server, fresh_name
from tests.servers.imap_account import SPECIAL_FOLDERS, ImapAccount


class Pymap(Server):
    name = "pymap"

    def start(self):
        self._server = self.cleanup.enter_context(serve_imap())
        self.imap_port = self._server.port

    def account(self):
        account = ImapAccount(self, f"{fresh_name()}@{DOMAIN}")
        self._server.add_user(account.user, PASSWORD)
        for folder in SPECIAL_FOLDERS:
            account.client.create_folder(folder)
        return account
