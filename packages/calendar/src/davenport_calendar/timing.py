"""From a call's start, end and zone to the times to write."""

from datetime import UTC, date, datetime, timedelta, tzinfo

from davenport import InvalidInput, instant
from davenport_calendar.ical.series import Occurrence
from davenport_calendar.ical.times import Form, Length, form_of, like, stamp, wall, zone_of
from davenport_calendar.ical.zones import named_zone

HOUR = Length(seconds=3600)
ONE_DAY = Length(days=1)
# People mean New York and Denver by these, but as IANA zones they know no summer time.
_WINTER_ONLY = ("EST", "MST")


def zone_called(name: str, default: tzinfo) -> tzinfo:
    if not name:
        return named_zone(str(default)) or default
    if name.strip().upper() not in _WINTER_ONLY and (zone := named_zone(name)):
        return zone
    raise InvalidInput("timezone must be an IANA name, such as Europe/Berlin.")


def exact(value: date, zone: tzinfo) -> date:
    """A time in the zone. One that a clock change skips or doubles needs its offset."""
    if not isinstance(value, datetime):
        return value
    moment = instant(value, zone).replace(microsecond=0)
    first, second = moment.replace(fold=0), moment.replace(fold=1)
    if value.tzinfo or first.utcoffset() == second.utcoffset():
        return moment
    local, before, after = (each.isoformat(timespec="minutes") for each in (value, first, second))
    if stamp(first) < stamp(second):
        raise InvalidInput(
            f"{local} comes twice in {zone}, as the clocks go back. Give {before} for the first "
            f"or {after} for the second."
        )
    later = first.astimezone(UTC).astimezone(zone)
    raise InvalidInput(
        f"{local} does not exist in {zone}, as the clocks go forward. Give another time, such as "
        f"{wall(later).isoformat(timespec='minutes')}."
    )


def of_new(start: date, end: date | None, zone: tzinfo) -> tuple[date, Length]:
    start = exact(start, zone)
    if end is None:
        return start, HOUR if isinstance(start, datetime) else ONE_DAY
    return start, _length(start, exact(end, zone))


def of_change(
    old: Occurrence | None, start: date | None, end: date | None, zone_name: str, home: tzinfo
) -> tuple[date | None, Length | None]:
    """The new start and the new length, each None if the call leaves it."""
    zone = zone_called(zone_name, home)
    if start is None and end is None:
        if zone_name:
            raise InvalidInput("timezone says how to read start and end. Give one of them too.")
        return None, None
    if old is None:
        if start is None:
            raise InvalidInput("This event has no start yet. Give one.")
        return of_new(start, end, zone)
    was = instant(old.start, home if form_of(old.start) == Form.FLOATING else zone)
    if start is None:
        assert end
        return None, _length(
            was if isinstance(old.start, datetime) else old.start, exact(end, zone)
        )
    if end is None and isinstance(old.start, datetime) and not isinstance(start, datetime):
        start = datetime.combine(start, was.time())  # Another day, at the same time.
    start = exact(start, zone)
    length = _length(start, exact(end, zone)) if end else None
    if not isinstance(old.start, datetime):
        return start, length or (HOUR if isinstance(start, datetime) else None)
    if isinstance(start, datetime) and not zone_name:
        # The event stays on its own clock, which a series follows through clock changes.
        own = zone_of(old.start)
        start = start.astimezone(own) if own else like(old.start, wall(start))
    return start, length


def on_home_clock(start: date, home: tzinfo) -> date | None:
    """For a start in UTC, as many programs store it: a series there would slip at clock changes."""
    return instant(start, zone_called("", home)) if zone_of(start) is UTC else None


def _length(start: date, end: date) -> Length:
    if isinstance(start, datetime) != isinstance(end, datetime):
        raise InvalidInput("start and end must both be dates, or both have a time.")
    if start == end and not isinstance(start, datetime):
        end += timedelta(days=1)
    if stamp(end) <= stamp(start):
        raise InvalidInput("end must be after start.")
    return Length.between(start, end)
