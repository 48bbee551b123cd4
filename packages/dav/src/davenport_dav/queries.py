"""The XML bodies of requests. They are built as trees, so text stays text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

from lxml import etree

from davenport_dav import names
from davenport_dav.names import CAL, CARD, DAV
from davenport_dav.service import Service

# All are declared at the root: Cyrus mixes up namespaces that take turns with one prefix.
_PREFIXES = {
    "d": DAV[1:-1],
    "cal": CAL[1:-1],
    "card": CARD[1:-1],
    "apple": names.APPLE[1:-1],
    "cs": names.CALENDARSERVER[1:-1],
    "nc": names.NEXTCLOUD[1:-1],
    "oc": names.OWNCLOUD[1:-1],
    "rad": names.RADICALE[1:-1],
}


@dataclass(frozen=True, slots=True)
class Window:
    """A closed time range of events: the one filter that servers agree on."""

    start: datetime
    end: datetime


@cache
def propfind(*properties: str) -> bytes:
    return _document(DAV + "propfind", _prop(properties))


def sync_collection(token: str, *properties: str) -> bytes:
    """Never with a limit: several servers drop changes when given one."""
    return _document(
        DAV + "sync-collection",
        _element(names.SYNC_TOKEN, token),
        _element(DAV + "sync-level", "1"),
        _prop(properties),
    )


def multiget(service: Service, paths: Iterable[str], version: str = "") -> bytes:
    kind = {"content-type": service.media_type, "version": version} if version else {}
    prop = _element(DAV + "prop", _element(names.ETAG), _element(service.data, **kind))
    hrefs = (_element(names.HREF, path) for path in paths)
    return _document(service.multiget, prop, *hrefs)


def calendar_query(component: str, *properties: str, window: Window | None = None) -> bytes:
    inner = _element(CAL + "comp-filter", name=component)
    if window:
        inner.append(_element(CAL + "time-range", start=_utc(window.start), end=_utc(window.end)))
    outer = _element(CAL + "comp-filter", inner, name="VCALENDAR")
    return _document(CAL + "calendar-query", _prop(properties), _element(CAL + "filter", outer))


def cards_of_version(version: str) -> bytes:
    test = _element(CARD + "prop-filter", _element(CARD + "text-match", version), name="VERSION")
    filter_ = _element(CARD + "filter", test)
    return _document(CARD + "addressbook-query", _prop([names.ETAG]), filter_)


def make_calendar(properties: Mapping[str, str], components: Iterable[str]) -> bytes:
    prop = _element(DAV + "prop", *(_element(name, text) for name, text in properties.items()))
    if kinds := [_element(CAL + "comp", name=component) for component in components]:
        prop.append(_element(names.COMPONENTS, *kinds))
    return _document(CAL + "mkcalendar", _element(DAV + "set", prop))


def proppatch(properties: Mapping[str, str]) -> bytes:
    """Set each property, or remove it if its text is empty."""
    updates = (
        _element(DAV + ("set" if text else "remove"), _element(DAV + "prop", _element(name, text)))
        for name, text in properties.items()
    )
    return _document(DAV + "propertyupdate", *updates)


def _utc(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y%m%dT%H%M%SZ")


def _prop(properties: Iterable[str]) -> etree._Element:
    return _element(DAV + "prop", *map(_element, properties))


def _element(tag: str, *content: etree._Element | str, **attributes: str) -> etree._Element:
    element = etree.Element(tag, attributes, nsmap=_PREFIXES)
    for part in content:
        if isinstance(part, str):
            element.text = part or None
        else:
            element.append(part)
    return element


def _document(tag: str, *children: etree._Element) -> bytes:
    return etree.tostring(_element(tag, *children), encoding="utf-8", xml_declaration=True)
