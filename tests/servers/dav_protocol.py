"""A DAV server's logic, in memory. It keeps every byte, and has switches for servers' faults.

It stands in for services that cannot run here, and does only what is documented or recorded of
them. It ignores time ranges, which gives a client more than it asked for and never less.
"""

import hashlib
import re
from dataclasses import dataclass, field
from itertools import count
from urllib.parse import quote, unquote, urlsplit
from xml.etree import ElementTree
from xml.sax.saxutils import escape

DAV, CAL = "{DAV:}", "{urn:ietf:params:xml:ns:caldav}"
CARD, NC = "{urn:ietf:params:xml:ns:carddav}", "{http://nextcloud.com/ns}"
CTAG = "{http://calendarserver.org/ns/}getctag"
COMPONENTS = CAL + "supported-calendar-component-set"
TOKEN = "http://sabre.io/ns/sync/"


@dataclass
class Habits:
    href_form: str = "path"  # or "url", or "relative"
    absolute_homes: bool = False
    lists_itself: bool = False  # in reports too, without its slash, and with an ETag
    redirect: tuple[str, str] | None = None  # a path, and where a 302 sends it
    has_principal: bool = True
    etag_header: str = "{}"  # a format for the ETag; "" sends no header
    quotes_etags: bool = True  # Open-Xchange does not
    has_etags: bool = True
    has_ctag: bool = True
    has_sync: bool = True
    rejects_tokens: bool = False
    sync_page: int = 0  # cut a sync report short with a 507 after this many items
    escapes_controls: bool = False
    has_move: bool = True
    has_multiget: bool = True
    chokes_on: str = ""  # an item's name that makes every request for its data a 500
    cuts_listings: bool = False
    needs_dtend: bool = False
    script: str = ""  # as Synology's /caldav.php: begins every href, and is optional in requests
    names_items: bool = False  # as Google: stores a new item under a name and a UID of its own
    write_status: int = 0  # the answer to a PUT that succeeded, with the item as its Location


@dataclass
class Stored:
    data: bytes
    number: int

    @property
    def etag(self):
        return f'"{hashlib.md5(self.data).hexdigest()}"'

    @property
    def uid(self):
        return re.findall(rb"(?m)^UID:(.*?)\r?$", self.data)[:1]


@dataclass
class Folder:
    types: str
    properties: dict = field(default_factory=dict)
    items: dict = field(default_factory=dict)
    log: list = field(default_factory=list)
    read_only: bool = False

    @property
    def token(self):
        return f"{TOKEN}{len(self.log)}"

    def put(self, name, stored):
        self.items[name] = stored
        self.log.append(name)

    def pop(self, name):
        self.log.append(name)
        return self.items.pop(name)


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def xml(self):
        return ElementTree.fromstring(self.body or "<none/>")

    @property
    def asked(self):
        return [element.tag for element in self.xml.findall(f"{DAV}prop/*")]


class Refusal(Exception):
    def __init__(self, status, condition="", message=""):
        body = tag(DAV + "error", (tag(condition) if condition else "") + message)
        self.answer = status, {}, body.encode()


def tag(name, content="", attributes=""):
    namespace, local = name[1:].split("}")
    return f'<{local} xmlns="{namespace}"{attributes}>{content}</{local}>'


def status_line(code):
    return tag(DAV + "status", f"HTTP/1.1 {code} -")


class Protocol:
    """One user's resources. Paths are decoded, and a folder's ends with a slash."""

    read_only_status = 403

    def __init__(self, principal, book_home, calendar_home, habits):
        self.principal, self.homes = principal, (book_home, calendar_home)
        self.habits = habits
        self.folders = {}
        self.numbers = count(1)

    def answer(self, request):
        if self.habits.redirect and request.path == self.habits.redirect[0]:
            return 302, {"Location": self.habits.redirect[1]}, b""
        request.path = request.path.removeprefix(self.habits.script)
        try:
            return getattr(self, request.method.lower())(request)
        except Refusal as refusal:
            return refusal.answer

    def get(self, request):
        folder, name = self._item(request.path)
        stored = folder.items[name]
        if name == self.habits.chokes_on:
            raise Refusal(500)
        if self.habits.has_etags and request.headers.get("if-none-match") == stored.etag:
            return 304, {}, b""
        version = "4.0" if "version=4.0" in request.headers.get("accept", "") else "3.0"
        return 200, self._etag_header(stored), self.served(stored.data, version)

    def put(self, request):
        folder, name = self._writable(request.path)
        old = self._meets_conditions(request, folder, name)
        stored = Stored(request.body, old.number if old else 0)
        self.admit(folder, name, stored)
        stored.number = stored.number or next(self.numbers)
        if self.habits.names_items and not old:
            stored.data = stored.data.replace(b"\nUID:", b"\nUID:chosen-")
            folder.put(chosen := f"chosen{stored.number}", stored)
            return 201, {"Location": request.path.removesuffix(name) + chosen}, b""
        folder.put(name, stored)
        if self.habits.write_status:
            return self.habits.write_status, {"Location": quote(request.path)}, b""
        return 204 if old else 201, self._etag_header(stored), b""

    def delete(self, request):
        if self.folders.pop(request.path, None):
            return 204, {}, b""
        self._writable(request.path)
        folder, name = self._item(request.path)
        self._meets_conditions(request, folder, name)
        folder.pop(name)
        return 204, {}, b""

    def move(self, request):
        if not self.habits.has_move:
            raise Refusal(501)
        source, name = self._item(request.path)
        self._writable(request.path)
        target, new_name = self._writable(unquote(urlsplit(request.headers["destination"]).path))
        if new_name in target.items:
            raise Refusal(412)
        self.admit(target, new_name, source.items[name])
        target.put(new_name, source.pop(name))
        return 201, {}, b""

    def mkcol(self, request, kind=CARD + "addressbook"):
        if request.path in self.folders:
            raise Refusal(405)
        self.folders[request.path] = Folder(tag(kind))
        self.proppatch(request)
        return 201, {}, b""

    def mkcalendar(self, request):
        return self.mkcol(request, CAL + "calendar")

    def proppatch(self, request):
        properties = self._folder(request.path).properties
        for element in request.xml.findall(f"{DAV}set/{DAV}prop/*"):
            kinds = (tag(CAL + "comp", "", f' name="{each.get("name")}"') for each in element)
            text = "".join(kinds) if element.tag == COMPONENTS else escape(element.text or "")
            properties[element.tag] = text
        for element in request.xml.findall(f"{DAV}remove/{DAV}prop/*"):
            properties.pop(element.tag, None)
        return self.multistatus([])

    def propfind(self, request):
        path, deep = request.path.rstrip("/") + "/", request.headers.get("depth") == "1"
        if path in self.folders:
            names = self.folders[path].items if deep else ()
            found = [self._about_folder(request, path), *self._about_items(request, path, names)]
        elif path in self.homes:
            below = [each for each in self.folders if deep and each.startswith(path)]
            found = [self._about_place(request, path)]
            found += [self._about_folder(request, each) for each in below]
        elif self.principal.startswith(path):
            found = [self._about_place(request, path)]
        else:
            name = self._item(request.path)[1]
            found = self._about_items(request, request.path.removesuffix(name), [name])
        status, headers, body = self.multistatus(found)
        return status, headers, body[:-60] if self.habits.cuts_listings and deep else body

    def report(self, request):
        kind = request.xml.tag.split("}")[1]
        path, _, only = request.path.rpartition("/")
        folder = self._folder(path := path + "/")
        if kind == "sync-collection":
            return self._sync(request, path, folder)
        if kind.endswith("multiget"):
            if not self.habits.has_multiget:
                raise Refusal(403, DAV + "supported-report")
            hrefs = request.xml.findall(DAV + "href")
            names = [unquote(href.text).rpartition("/")[2] for href in hrefs]
            return self.multistatus(self._about_items(request, path, names))
        wanted = [each.get("name") for each in request.xml.iter(CAL + "comp-filter")]
        wanted += [f"VERSION:{each.text}" for each in request.xml.iter(CARD + "text-match")]
        names = [
            name
            for name, stored in folder.items.items()
            if only in ("", name) and all(word.encode() in stored.data for word in wanted)
        ]
        itself = [] if only else self._itself(request, path)
        return self.multistatus([*itself, *self._about_items(request, path, names)])

    def admit(self, folder, name, stored):
        """Refuse an item that may not be stored there."""
        kinds = folder.properties.get(COMPONENTS)
        found = re.search(rb"BEGIN:(VEVENT|VTODO|VJOURNAL)", stored.data)
        if kinds and found and found[1].decode() not in kinds:
            raise Refusal(403, CAL + "supported-calendar-component")
        has_end = re.search(rb"(?m)^(DTEND|DURATION)", stored.data)
        if self.habits.needs_dtend and found and found[1] == b"VEVENT" and not has_end:
            raise Refusal(403, CAL + "valid-calendar-data")
        others = (each for key, each in folder.items.items() if key != name)
        if stored.uid and any(each.uid == stored.uid for each in others):
            raise self.duplicate()

    def duplicate(self):
        return Refusal(409, CAL + "no-uid-conflict")

    def served(self, data, version):
        return data

    def multistatus(self, responses, more=""):
        text = tag(DAV + "multistatus", "".join(responses) + more)
        if self.habits.escapes_controls:
            text = re.sub("[\x00-\x08\x0b-\x1f]", lambda c: f"&#{ord(c[0])};", text)
        return 207, {"Content-Type": "application/xml"}, text.encode(errors="surrogateescape")

    def response(self, request, path, known):
        given = "".join(tag(name, known[name]) for name in request.asked if name in known)
        absent = "".join(tag(name) for name in request.asked if name not in known)
        parts = (
            tag(DAV + "propstat", tag(DAV + "prop", props) + status_line(code))
            for props, code in ((given, 200), (absent, 404))
            if props
        )
        return tag(DAV + "response", self._href(request, path) + "".join(parts))

    def data_of(self, request, stored):
        version = next((each.get("version") for each in request.xml.iter(CARD + "address-data")), 0)
        text = escape(self.served(stored.data, version or "3.0").decode(errors="surrogateescape"))
        return {CARD + "address-data": text, CAL + "calendar-data": text}

    def _sync(self, request, path, folder):
        if not self.habits.has_sync:
            raise Refusal(415, DAV + "supported-report")
        token = request.xml.findtext(DAV + "sync-token") or ""
        if token and (self.habits.rejects_tokens or not token.removeprefix(TOKEN).isdigit()):
            raise Refusal(403, DAV + "valid-sync-token")
        start, end = int(token.removeprefix(TOKEN) or 0), len(folder.log)
        cut = self.habits.sync_page and start + self.habits.sync_page < end
        end = start + self.habits.sync_page if cut else end
        names = [
            name for name in dict.fromkeys(folder.log[start:end]) if token or name in folder.items
        ]
        found = [*self._itself(request, path), *self._about_items(request, path, names)]
        if cut:
            found.append(tag(DAV + "response", self._href(request, path) + status_line(507)))
        return self.multistatus(found, tag(DAV + "sync-token", f"{TOKEN}{end}"))

    def _itself(self, request, path):
        etag = {DAV + "getetag": f'"{len(self.folders[path].log)}"'}
        return [self.response(request, path.rstrip("/"), etag)] if self.habits.lists_itself else []

    def _about_place(self, request, path):
        known = {DAV + "resourcetype": tag(DAV + "collection")}
        if self.habits.has_principal:
            known[DAV + "current-user-principal"] = self._href(request, self.principal)
        if self.habits.has_principal and path == self.principal:
            known[CARD + "addressbook-home-set"] = self._href(request, self.homes[0], home=True)
            known[CAL + "calendar-home-set"] = self._href(request, self.homes[1], home=True)
        return self.response(request, path, known)

    def _about_folder(self, request, path):
        folder = self.folders[path]
        rights = ("read", "write-properties") if folder.read_only else ("read", "write")
        known = folder.properties | {
            DAV + "resourcetype": tag(DAV + "collection") + folder.types,
            DAV + "current-user-privilege-set": "".join(
                tag(DAV + "privilege", tag(DAV + right)) for right in rights
            ),
        }
        known |= {CTAG: folder.token} if self.habits.has_ctag else {}
        known |= {DAV + "sync-token": folder.token} if self.habits.has_sync else {}
        return self.response(request, path, known)

    def _about_items(self, request, path, names):
        found = []
        with_data = any(name.endswith("-data") for name in request.asked)
        for name in names:
            if with_data and name == self.habits.chokes_on:
                raise Refusal(500)
            if stored := self.folders[path].items.get(name):
                known = self.data_of(request, stored) if with_data else {}
                known |= {DAV + "getetag": self._etag(stored)} if self.habits.has_etags else {}
                found.append(self.response(request, path + name, known))
            else:
                gone = self._href(request, path + name) + status_line(404)
                found.append(tag(DAV + "response", gone))
        return found

    def _href(self, request, path, home=False):
        href, form = self.habits.script + quote(path), self.habits.href_form
        base = quote(request.path.rpartition("/")[0] + "/")
        if form == "url" or (home and self.habits.absolute_homes):
            href = f"http://{request.headers['host']}{href}"
        elif form == "relative" and href.startswith(base):
            href = "./" + href.removeprefix(base)
        return tag(DAV + "href", href)

    def _etag(self, stored):
        return stored.etag if self.habits.quotes_etags else stored.etag.strip('"')

    def _etag_header(self, stored):
        header = self.habits.has_etags and self.habits.etag_header.format(self._etag(stored))
        return {"ETag": header.replace('"-gzip', '-gzip"')} if header else {}

    def _folder(self, path):
        if path not in self.folders:
            raise Refusal(404)
        return self.folders[path]

    def _item(self, path):
        parent, _, name = path.rpartition("/")
        if name not in self._folder(parent + "/").items:
            raise Refusal(404)
        return self.folders[parent + "/"], name

    def _writable(self, path):
        parent, _, name = path.rpartition("/")
        if self._folder(parent + "/").read_only:
            raise Refusal(self.read_only_status)
        return self.folders[parent + "/"], name

    def _meets_conditions(self, request, folder, name):
        old, wanted = folder.items.get(name), request.headers.get("if-match")
        if old and request.headers.get("if-none-match") == "*":
            raise Refusal(412)
        if wanted and not (old and self._etag(old) == wanted):
            raise Refusal(412)
        return old
