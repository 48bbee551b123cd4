"""One user of a DAV server, and a client that shares no code with Davenport."""

from urllib.parse import quote, urljoin
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import httpx

from tests.servers.base import HOST, PASSWORD, fresh_name
from tests.support.proxy import Proxy

_NAMESPACES = (
    'xmlns="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav" xmlns:A="urn:ietf:params:xml:ns:carddav"'
)


class DavProgram(httpx.Client):
    """httpx, signed in, plus what most tests want. Everything is named by its full URL."""

    def __init__(self, account):
        super().__init__(
            base_url=account.url,
            auth=(account.user, account.password),
            timeout=300,
            trust_env=False,
            verify=False,  # Plain HTTP only, and loading the trust store is slow.
        )
        self._account = account

    def add_card(self, data, book=None, name=None):
        url = (book or self._account.book) + quote(name or f"{fresh_name()}.vcf")
        return self.store(url, data)

    def add_event(self, data, calendar=None, name=None):
        """Store an event, a task or a note."""
        url = (calendar or self._account.calendar) + quote(name or f"{fresh_name()}.ics")
        return self.store(url, data)

    def store(self, url, data):
        """Create or replace an item, and return its URL."""
        data = data.encode() if isinstance(data, str) else data
        kind = "calendar" if b"BEGIN:VCALENDAR" in data[:100].upper() else "vcard"
        _checked(self.put(url, content=data, headers={"Content-Type": f"text/{kind}"}))
        return url

    def read(self, url):
        return _checked(self.get(url)).content

    def remove(self, url):
        _checked(self.delete(url))

    def children(self, url):
        answer = self.xml("PROPFIND", url, "propfind", "<prop><getetag/></prop>", Depth="1")
        hrefs = ElementTree.fromstring(answer.content).findall("{DAV:}response/{DAV:}href")
        return [urljoin(url, href.text.replace("%40", "@")) for href in hrefs[1:]]

    def items(self, collection):
        return {url: self.read(url) for url in self.children(collection)}

    def cards(self, book=None):
        return self.items(book or self._account.book)

    def events(self, calendar=None):
        return self.items(calendar or self._account.calendar)

    def make_book(self, name, segment=None):
        url = f"{self._account.book_home}{quote(segment or fresh_name())}/"
        kind = "<resourcetype><collection/><A:addressbook/></resourcetype>"
        self.xml("MKCOL", url, "mkcol", _setting(name, kind))
        return url

    def make_calendar(self, name, segment=None, components=("VEVENT", "VTODO", "VJOURNAL")):
        url = f"{self._account.calendar_home}{quote(segment or fresh_name())}/"
        tag = "C:supported-calendar-component-set"
        kinds = "".join(f'<C:comp name="{component}"/>' for component in components)
        self.xml("MKCALENDAR", url, "C:mkcalendar", _setting(name, f"<{tag}>{kinds}</{tag}>"))
        return url

    def rename(self, collection, name):
        self.xml("PROPPATCH", collection, "propertyupdate", _setting(name))

    def xml(self, method, url, root, content, **headers):
        body = f'<?xml version="1.0" encoding="utf-8"?><{root} {_NAMESPACES}>{content}</{root}>'
        headers["Content-Type"] = "application/xml"
        return _checked(self.request(method, url, content=body, headers=headers))


def _setting(name, more=""):
    return f"<set><prop>{more}<displayname>{escape(name)}</displayname></prop></set>"


def _checked(response):
    request = response.request
    assert response.is_success, f"{request.method} {request.url}: {response} {response.text}"
    return response


class DavAccount:
    """Starts with an empty `book` named Contacts and an empty `calendar` named Calendar."""

    password = PASSWORD

    def __init__(self, server, user, address, book_home, calendar_home):
        self.server = server
        self.user = user
        self.address = address
        self.port = server.dav_port
        self.url = f"http://{HOST}:{self.port}/"
        self.book_home = urljoin(self.url, book_home)
        self.calendar_home = urljoin(self.url, calendar_home)
        self.client = DavProgram(self)

    def furnish(self):
        self.book = self.client.make_book("Contacts", "contacts")
        self.calendar = self.client.make_calendar("Calendar", "calendar")
        return self

    @property
    def env(self):
        return self.env_at(self.port)

    def env_at(self, port):
        values = {"URL": f"http://{HOST}:{port}/", "USERNAME": self.user, "PASSWORD": self.password}
        return {
            f"{service}_{name}": value
            for service in ("CARDDAV", "CALDAV")
            for name, value in values.items()
        }

    def proxied(self, latency=0.0):
        return Proxy(self.port, latency, self.env_at)

    def seed_cards(self, cards, book=None):
        self.seed(book or self.book, cards, ".vcf")

    def seed_events(self, events, calendar=None):
        self.seed(calendar or self.calendar, events, ".ics")

    def seed(self, collection, items, suffix):
        """Store many items by the server's fastest route."""
        for item in items:
            self.client.store(f"{collection}{fresh_name()}{suffix}", item)

    def sent(self):
        """The mail that the server has sent for this user, as text."""
        return []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
