"""Reading a 207 Multi-Status body (RFC 4918 13), as a pure function of its bytes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from lxml import etree

from davenport_dav import names
from davenport_dav.names import DAV

# Servers copy stored bytes into their XML unchecked. What XML cannot carry is swapped for this
# noncharacter, so that one such item spoils only itself and can be fetched another way.
_SCAR = "\ufdd0"
_ILLEGAL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCE = re.compile(r"&#(?:x([0-9a-fA-F]{1,8})|([0-9]{1,8}));")
_STATUS = re.compile(r"\b[1-5]\d\d\b")


class NotMultistatus(ValueError):
    """The body is something else, or was cut short."""


@dataclass(frozen=True, slots=True)
class Resource:
    """One `response` element, with the properties that it did give."""

    href: str
    status: int
    properties: Mapping[str, etree._Element]
    refused: tuple[str, ...]

    def text(self, name: str) -> str:
        element = self.properties.get(name)
        return "" if element is None else (element.text or "").replace(_SCAR, "").strip()

    def data(self, name: str) -> bytes | None:
        """A card or an event, or None if it is absent or did not survive the XML."""
        element = self.properties.get(name)
        if element is None or not element.text or _SCAR in element.text:
            return None
        # An XML parser turns CRLF into LF unless the server escaped the CR.
        return element.text.replace("\r\n", "\n").replace("\n", "\r\n").encode()

    def hrefs(self, name: str) -> list[str]:
        hrefs = (element.text for element in self._inside(name) if element.tag == names.HREF)
        return [href.strip() for href in hrefs if href and href.strip()]

    def tags(self, name: str) -> set[str]:
        """The names of the elements inside a property, at any depth."""
        return {element.tag for element in self._inside(name)}

    def attributes(self, name: str, attribute: str) -> list[str]:
        return [value for element in self._inside(name) if (value := element.get(attribute))]

    def _inside(self, name: str) -> list[etree._Element]:
        element = self.properties.get(name)
        return [] if element is None else list(element.iterdescendants("*"))


@dataclass(frozen=True, slots=True)
class Multistatus:
    resources: list[Resource]
    sync_token: str


def parse(body: bytes) -> Multistatus:
    root = tree(body)
    if root.tag != DAV + "multistatus":
        raise NotMultistatus
    resources = [each for element in root.iterchildren(DAV + "response") for each in _read(element)]
    return Multistatus(resources, (root.findtext(names.SYNC_TOKEN) or "").strip())


def refuses_any(body: bytes) -> bool:
    """Whether the answer to a PROPPATCH turns a property down."""
    try:
        return any(each.refused or each.status >= 400 for each in parse(body).resources)
    except NotMultistatus:
        return False


def conditions(body: bytes) -> set[str]:
    """The preconditions that an error body names (RFC 4918 16), without their namespaces."""
    try:
        return {etree.QName(element).localname for element in tree(body).iterdescendants("*")}
    except NotMultistatus:
        return set()


def _read(response: etree._Element) -> list[Resource]:
    hrefs, status = [], 200
    properties: dict[str, etree._Element] = {}
    refused: list[str] = []
    for child in response:
        if child.tag == names.HREF:
            hrefs.append((child.text or "").strip())
        elif child.tag == DAV + "status":
            status = _status(child.text)
        elif child.tag == DAV + "propstat":
            given = {each.tag: each for prop in child.iterchildren(DAV + "prop") for each in prop}
            if _status(child.findtext(DAV + "status")) < 300:
                properties |= given
            else:
                refused += given
    return [Resource(href, status, properties, tuple(refused)) for href in hrefs]


def _status(line: str | None) -> int:
    found = _STATUS.search(line or "")
    return int(found[0]) if found else 200


def tree(body: bytes) -> etree._Element:
    # Never in recovery mode: a listing that was cut short would read as items deleted.
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True
    )
    try:
        return etree.fromstring(body.lstrip(), parser)
    except etree.XMLSyntaxError:
        try:
            return etree.fromstring(_mended(body.lstrip()), parser)
        except etree.XMLSyntaxError:
            raise NotMultistatus from None


def _mended(body: bytes) -> bytes:
    def checked(reference: re.Match[str]) -> str:
        code = int(reference[1], 16) if reference[1] else int(reference[2])
        return _SCAR if code > 0x10FFFF or _ILLEGAL.match(chr(code)) else reference[0]

    text = body.decode(errors="surrogateescape")
    return _ILLEGAL.sub(_SCAR, _REFERENCE.sub(checked, text)).encode()
