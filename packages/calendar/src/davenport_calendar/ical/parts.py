"""One VEVENT, VTODO or VJOURNAL: a whole entry, a series' master, or one of its exceptions."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

from davenport_calendar.ical.times import DAY, Length
from davenport_calendar.ical.zones import Zones
from davenport_dav.components import Component

KINDS = {"VEVENT": "event", "VTODO": "task", "VJOURNAL": "note"}


@dataclass(frozen=True, slots=True, eq=False)
class Part:
    component: Component
    start: date | None
    """DTSTART. A task without one is placed by its DUE."""
    length: Length
    replaces: date | None
    """RECURRENCE-ID."""
    onward: bool
    """It also changes every later occurrence: RANGE=THISANDFUTURE."""

    @property
    def summary(self) -> str:
        return self.component.text("SUMMARY").strip()

    @property
    def location(self) -> str:
        return self.component.text("LOCATION").strip()

    @property
    def status(self) -> str:
        return self.component.value("STATUS").lower()

    @property
    def sequence(self) -> int:
        return self.number("SEQUENCE")

    @property
    def transparent(self) -> bool:
        return self.component.value("TRANSP").upper() == "TRANSPARENT"

    @property
    def busy(self) -> bool:
        return self.status != "cancelled" and not self.transparent

    def number(self, name: str) -> int:
        value = self.component.value(name)
        return int(value) if value.isdecimal() and len(value) < 10 else 0


def end_name(component: Component) -> str:
    return "DUE" if component.name == "VTODO" else "DTEND"


def read_part(component: Component, zones: Zones) -> Part:
    replaces = zones.time(component, "RECURRENCE-ID")
    end = zones.time(component, end_name(component))
    start = zones.time(component, "DTSTART") or end or replaces
    marker = component.line("RECURRENCE-ID") if replaces else None
    onward = bool(marker and (marker.param("RANGE") or "").upper() == "THISANDFUTURE")
    return Part(component, start, _length(component, start, end), replaces, onward)


def _length(component: Component, start: date | None, end: date | None) -> Length:
    length = Length()
    if start and end:
        length = Length.between(start, end)
    elif duration := component.value("DURATION"):
        with suppress(ValueError):
            length = Length.read(duration)
    if not isinstance(start, datetime):
        # A day that ends where it starts is invalid, and is written for "one day".
        return Length(days=max(length.total // DAY, component.name != "VTODO"))
    return length if length.total > 0 else Length()
