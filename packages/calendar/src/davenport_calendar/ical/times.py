"""iCalendar's three forms of time (RFC 5545 3.3.4, 3.3.5), and arithmetic that respects them.

A `date` is a whole day and a naive `datetime` floats: both mean the same wall clock wherever the
person is. Only an aware `datetime` is an instant. A *stamp* is any of them as seconds since 1970,
counted in UTC for an instant and on the wall clock otherwise.
"""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from enum import IntEnum
from typing import Self

from icalendar import vDuration

from davenport import instant

DAY = 86_400
EPOCH = datetime.combine(date(1970, 1, 1), time())
# A year's room at both ends, so that no change of zone overflows.
EARLIEST = datetime.combine(date(2, 1, 1), time())
LATEST = datetime.combine(date(9998, 12, 31), time())
DAWN = int((EARLIEST - EPOCH).total_seconds())
DUSK = int((LATEST - EPOCH).total_seconds())


class Form(IntEnum):
    INSTANT = 0
    FLOATING = 1
    DATE = 2


def form_of(value: date) -> Form:
    if not isinstance(value, datetime):
        return Form.DATE
    return Form.INSTANT if value.tzinfo else Form.FLOATING


def zone_of(value: date | None) -> tzinfo | None:
    return value.tzinfo if isinstance(value, datetime) else None


def wall(value: date) -> datetime:
    """What the clock on the wall shows."""
    if isinstance(value, datetime):
        return value.replace(tzinfo=None)
    return datetime.combine(value, time())


def like(model: date, clock: datetime) -> date:
    """A wall-clock time in the form and zone of `model`."""
    return clock.replace(tzinfo=model.tzinfo) if isinstance(model, datetime) else clock.date()


def local(value: date, zone: tzinfo) -> date:
    """As the zone's clocks show it, even if they skip that time. A date stays a date."""
    if not isinstance(value, datetime):
        return value
    return instant(value, zone).astimezone(UTC).astimezone(zone)


def stamp(value: date) -> int:
    if isinstance(value, datetime) and value.tzinfo:
        return int(value.timestamp())
    return int((wall(value) - EPOCH).total_seconds())


def clock_at(seconds: int) -> datetime:
    return EPOCH + timedelta(seconds=min(max(seconds, DAWN), DUSK))


def from_stamp(seconds: int, form: int) -> date:
    clock = clock_at(seconds)
    if form == Form.DATE:
        return clock.date()
    return clock.replace(tzinfo=UTC) if form == Form.INSTANT else clock


def restamp(model: date, seconds: int) -> date:
    """The time with this stamp, in the form and zone of `model`."""
    value = from_stamp(seconds, form_of(model))
    return (
        value.astimezone(zone)
        if (zone := zone_of(model)) and isinstance(value, datetime)
        else value
    )


def moved(value: date, by: timedelta) -> date:
    """Later or earlier on the wall clock, whatever clock changes lie between."""
    return like(value, clock_at(stamp(wall(value)) + int(by.total_seconds())))


def align(value: date, start: date) -> date:
    """An EXDATE or RECURRENCE-ID in the form of its series' start, which writers often miss."""
    if not isinstance(start, datetime):
        return wall(value).date()
    if not isinstance(value, datetime):
        return datetime.combine(value, start.timetz())
    return value if value.tzinfo and start.tzinfo else value.replace(tzinfo=start.tzinfo)


def read_time(text: str, zone: tzinfo | None = None) -> date:
    """The value decides the form, since VALUE=DATE is often missing. Raises ValueError."""
    text = text.strip().upper()
    if "T" not in text:
        day = date.fromisoformat(text.removesuffix("Z"))
        return min(max(day, EARLIEST.date()), LATEST.date())
    value = datetime.fromisoformat(text)
    return min(max(wall(value), EARLIEST), LATEST).replace(tzinfo=value.tzinfo or zone)


def write_time(value: date) -> str:
    text = (wall(value) if isinstance(value, datetime) else value).isoformat()[:19]
    return text.replace("-", "").replace(":", "") + ("Z" if zone_of(value) is UTC else "")


@dataclass(frozen=True, slots=True)
class Length:
    """Days follow the wall clock and seconds do not: P1D and PT24H differ at a clock change."""

    days: int = 0
    seconds: int = 0

    @classmethod
    def read(cls, text: str) -> Self:
        """A DURATION. Raises ValueError."""
        days, _, clock = text.strip().upper().partition("T")
        sign = "-" if days.startswith("-") else ""
        try:
            nominal = vDuration.from_ical(days + "T0S" if days.endswith("P") else days)
            exact = vDuration.from_ical(f"{sign}PT{clock or '0S'}")
        except OverflowError:
            raise ValueError("The duration is too long.") from None
        return cls(nominal.days, int(exact.total_seconds()))

    @classmethod
    def between(cls, start: date, end: date) -> Self:
        seconds = stamp(align(end, start)) - stamp(start)
        return cls(seconds=seconds) if isinstance(start, datetime) else cls(days=seconds // DAY)

    @property
    def total(self) -> int:
        return self.days * DAY + self.seconds

    def after(self, start: date) -> date:
        end = moved(start, timedelta(days=self.days)) if self.days else start
        return restamp(end, stamp(end) + self.seconds) if self.seconds else end
