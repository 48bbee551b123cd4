"""Stand-ins for iCloud, by its documented habits, and for Nextcloud, by recorded exchanges.

An account also has `habits` (switches for other faults), `requests`, `folder(url)` and `lose`.
"""

import base64
import re
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Lock, Thread
from urllib.parse import unquote, urlsplit

from tests.servers.base import DOMAIN, HOST, Server, fresh_name
from tests.servers.dav_account import DavAccount
from tests.servers.dav_protocol import CAL, DAV, NC, Habits, Protocol, Refusal, Request, Stored, tag

_METHODS = "GET PUT DELETE MOVE MKCOL MKCALENDAR PROPFIND PROPPATCH REPORT"


class NextcloudProtocol(Protocol):
    read_only_status = 404

    def __init__(self, user):
        root = "/remote.php/dav"
        homes = f"{root}/addressbooks/users/{user}/", f"{root}/calendars/{user}/"
        super().__init__(f"{root}/principals/users/{user}/", *homes, Habits())
        self.bin = self.homes[1] + "trashbin/"
        self.trashed = {}
        self.numbers = count(11)

    def served(self, data, version):
        return re.sub(rb"(?m)^VERSION:[34]\.0", b"VERSION:" + version.encode(), data)

    def duplicate(self):
        return Refusal(400, message="Calendar object with uid already exists in this calendar.")

    def admit(self, folder, name, stored):
        super().admit(folder, name, stored)
        for path, _, old in self.trashed.values():
            if self.folders[path] is folder and old.uid == stored.uid:
                raise Refusal(500)

    def delete(self, request):
        if self.trashed.pop(request.path, None):
            return 204, {}, b""
        if not request.path.startswith(self.homes[1]):
            return super().delete(request)
        if folder := self.folders.get(request.path):
            folder.types = tag(NC + "deleted-calendar")
            return 204, {}, b""
        folder, name = self._item(request.path)
        stored, answer = folder.items[name], super().delete(request)
        entry = request.path.removesuffix(name), name, stored
        self.trashed[f"{self.bin}objects/{stored.number}.ics"] = entry
        return answer

    def move(self, request):
        if "/trashbin/restore/" not in request.headers["destination"]:
            return super().move(request)
        if request.path in self.trashed:
            path, name, stored = self.trashed.pop(request.path)
            self.folders[path].put(name, stored)
        else:
            self._folder(request.path).types = tag(CAL + "calendar")
        return 201, {}, b""

    def propfind(self, request):
        if request.path == self.bin:
            return self.multistatus([self.response(request, self.bin, {})])
        status, headers, body = super().propfind(request)
        if DAV + "displayname" not in request.asked:
            body = body.replace(
                tag(NC + "deleted-calendar").encode(), tag(CAL + "calendar").encode()
            )
        return status, headers, body

    def report(self, request):
        if not request.path.startswith(self.bin):
            return super().report(request)
        return self.multistatus(
            self.response(
                request,
                href,
                self.data_of(request, stored) | {NC + "calendar-uri": path.split("/")[-2]},
            )
            for href, (path, _, stored) in self.trashed.items()
        )


class StandInAccount(DavAccount):
    def __init__(self, server, user, protocol):
        super().__init__(server, user, f"{user}@{DOMAIN}", *protocol.homes)
        self.protocol = protocol
        self.habits = protocol.habits
        self.requests = []
        self._losing = {}
        login = base64.b64encode(f"{user}:{self.password}".encode()).decode()
        server.accounts[f"Basic {login}"] = self

    def folder(self, url):
        return self.protocol.folders[unquote(urlsplit(url).path)]

    def lose(self, method, *, landed):
        """Hang up on the next such request, after carrying it out or before."""
        self._losing[method] = landed

    def seed(self, collection, items, suffix):
        """Takes any bytes, even those that a PUT would refuse."""
        for item in items:
            data = item.encode() if isinstance(item, str) else item
            stored = Stored(data, next(self.protocol.numbers))
            self.folder(collection).put(fresh_name() + suffix, stored)

    def answer(self, request):
        self.requests.append(request)
        landed = self._losing.pop(request.method, None)
        answer = None if landed is False else self.protocol.answer(request)
        return answer if landed is None else None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def serve(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, unquote(self.path), headers, body)
        with self.server.turn:
            account = self.server.accounts.get(headers.get("authorization"))
            answer = account.answer(request) if account else (401, {}, b"")
        if answer is None:
            self.close_connection = True
            return
        status, headers, body = answer
        self.send_response(status)
        for header in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


for _method in _METHODS.split():
    setattr(_Handler, f"do_{_method}", _Handler.serve)


class _Listener(ThreadingHTTPServer):
    request_queue_size = 128


class _StandIn(Server):
    def start(self):
        listener = self.cleanup.enter_context(_Listener((HOST, 0), _Handler))
        self.accounts = listener.accounts = {}
        self.turn = listener.turn = Lock()
        self.dav_port = listener.server_port
        Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        self.cleanup.callback(listener.shutdown)


class ICloud(_StandIn):
    """Homes are absolute URLs, though not on another host: only iCloud's own would be trusted."""

    name = "icloud"

    def account(self):
        user = fresh_name()
        habits = Habits(lists_itself=True, absolute_homes=True, needs_dtend=True)
        homes = f"/{user}/carddavhome/", f"/{user}/calendars/"
        protocol = Protocol(f"/{user}/principal/", *homes, habits)
        return StandInAccount(self, user, protocol).furnish()


class Nextcloud(_StandIn):
    name = "nextcloud"

    def account(self):
        return self.bare_account(fresh_name()).furnish()

    def bare_account(self, user):
        return StandInAccount(self, user, NextcloudProtocol(user))
