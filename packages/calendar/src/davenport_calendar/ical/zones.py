"""What a TZID means: an IANA zone, a Windows name for one, or the object's own VTIMEZONE."""

from datetime import UTC, date, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

from davenport_calendar.ical.custom_zones import CustomZone, custom_zone
from davenport_calendar.ical.expansion import Budget
from davenport_calendar.ical.times import read_time, zone_of
from davenport_dav.components import Component
from davenport_dav.lines import Line

_BYTES_A_STEP = 10
_LONGEST_NAME = 500


@cache
def _known_names() -> dict[str, str]:
    # Looked up here rather than on disk: a TZID is a stranger's text, and some disks ignore case.
    names = {**WINDOWS_TO_OLSON, **{name: name for name in available_timezones()}}
    names.pop("localtime", None)
    return {name.lower(): key for name, key in names.items()}


@lru_cache(maxsize=256)
def named_zone(name: str) -> tzinfo | None:
    """Also finds the zone behind a vendor's prefix, as in /mozilla.org/20050126_1/Europe/Rome."""
    segments = name.strip().lower().split("/")
    for size in (3, 2, 1) if not segments[0] else (len(segments),):
        if key := _known_names().get("/".join(segments[-size:])):
            return UTC if key in ("UTC", "Etc/UTC") else ZoneInfo(key)
    return None


class Zones:
    """The zones of one calendar object, and of no other."""

    def __init__(self, root: Component, budget: Budget | None = None) -> None:
        self._defined = {_key(each.text("TZID")): each for each in root.walk("VTIMEZONE")}
        self._found: dict[str, tzinfo | None] = {}
        self._years: set[tuple[CustomZone, int]] = set()
        self.budget = budget or Budget()
        """The object's own. Zones charge it whether or not another object paid for the work."""

    def definition(self, name: str) -> Component | None:
        return self._defined.get(_key(name))

    def find(self, name: str) -> tzinfo | None:
        if name not in self._found:
            self._found[name] = named_zone(name[:_LONGEST_NAME]) or self._custom(name)
        return self._found[name]

    def name_of(self, zone: tzinfo | None) -> str | None:
        """The TZID to write: as this object spells it, even if it is one that nobody knows."""
        spelled = next((name for name, found in self._found.items() if found is zone), None)
        return None if zone is UTC else spelled or getattr(zone, "key", None)

    def read(self, line: Line, text: str | None = None) -> date:
        """A line's time, or one of its several. In an unknown zone it floats."""
        name = line.param("TZID")
        zone = self.find(name) if name else None
        return self.charged(read_time(line.value if text is None else text, zone))

    def charged(self, value: date) -> date:
        """The value, once the budget has paid for what its zone must work out about that year."""
        if isinstance(zone := zone_of(value), CustomZone) and (zone, value.year) not in self._years:
            self.budget.spend(zone.steps_a_year)
            self._years.add((zone, value.year))
        return value

    def time(self, component: Component, name: str) -> date | None:
        """None if the property is missing or makes no sense."""
        try:
            return self.read(line) if (line := component.line(name)) else None
        except ValueError:
            return None

    def _custom(self, name: str) -> CustomZone | None:
        if not (definition := self.definition(name)):
            return None
        self.budget.spend(len(source := bytes(definition)) // _BYTES_A_STEP)
        zone, steps = custom_zone(source)
        self.budget.spend(steps)
        return zone


def _key(name: str) -> str:
    return name.replace("\\", "").strip().casefold()
