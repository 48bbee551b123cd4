"""The calendar: about 25 occurrences a week, one event in ten a weekly series.

A larger calendar reaches further into the past, as an older account's does, until it covers twelve
years. Beyond that its weeks get busier.
"""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from benchmarks.world.language import COMPANIES, paragraph, title

ZONE = ZoneInfo("Europe/Berlin")
WORKDAY = time(9), time(17)
WEEK = timedelta(weeks=1)

_EVENTS_A_WEEK = 14
_MOST_WEEKS = 12 * 52
_ZONE_LINES = """\
BEGIN:VTIMEZONE
TZID:Europe/Berlin
BEGIN:DAYLIGHT
TZOFFSETFROM:+0100
TZOFFSETTO:+0200
DTSTART:19700329T020000
RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU
END:DAYLIGHT
BEGIN:STANDARD
TZOFFSETFROM:+0200
TZOFFSETTO:+0100
DTSTART:19701025T030000
RRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU
END:STANDARD
END:VTIMEZONE""".splitlines()


@dataclass(frozen=True)
class Event:
    uid: str
    summary: str
    start: datetime
    minutes: int = 60
    weeks: int = 1
    location: str = ""
    description: str = ""

    def occurrences(self):
        starts = (self.start + number * WEEK for number in range(self.weeks))
        return [(start, start + timedelta(minutes=self.minutes)) for start in starts]

    @property
    def data(self):
        start, end = self.occurrences()[0]
        lines = [
            *("BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Davenport//Benchmark//EN"),
            *_ZONE_LINES,
            *("BEGIN:VEVENT", f"UID:{self.uid}", "DTSTAMP:20200101T000000Z"),
            f"DTSTART;TZID={ZONE}:{start:%Y%m%dT%H%M%S}",
            f"DTEND;TZID={ZONE}:{end:%Y%m%dT%H%M%S}",
            f"SUMMARY:{self.summary}",
            self.weeks > 1 and f"RRULE:FREQ=WEEKLY;COUNT={self.weeks}",
            self.location and f"LOCATION:{self.location}",
            self.description and f"DESCRIPTION:{self.description}",
            *("END:VEVENT", "END:VCALENDAR"),
        ]
        return "".join(f"{line}\r\n" for line in lines if line).encode()


class Agenda:
    """`monday` begins the week that is asked about, which is always wholly in the future."""

    sought_word = "orthodontist"

    def __init__(self, chance, count):
        today = datetime.now(ZONE).replace(hour=0, minute=0, second=0, microsecond=0)
        self.monday = today + timedelta(days=14 - today.weekday())
        weeks = min(count // _EVENTS_A_WEEK, _MOST_WEEKS)
        ahead = min(weeks // 2, 40)
        self.sought = Event(
            "sought", f"Ask the {self.sought_word}", self.monday + timedelta(weeks=9, hours=8)
        )
        self.events = [self.sought]
        for number in range(1, count):
            start = self.monday + timedelta(
                weeks=ahead - chance.randrange(weeks),
                days=chance.randrange(5),
                minutes=30 * chance.randrange(16, 36),
            )
            self.events.append(
                Event(
                    f"{chance.getrandbits(128):032x}",
                    title(chance, number),
                    start,
                    minutes=chance.choice((30, 30, 60, 60, 90)),
                    weeks=chance.randint(4, 14) if number % 10 == 0 else 1,
                    location=f"{chance.choice(COMPANIES)} room" * (chance.random() < 0.5),
                    description=paragraph(chance, 2) * (chance.random() < 0.4),
                )
            )

    def week(self):
        """Each event of the week, with the start and the end that it has then."""
        return [
            (event, start, end)
            for event in self.events
            for start, end in event.occurrences()
            if self.monday <= start < self.monday + WEEK
        ]

    def free_slots(self, length):
        busy = sorted((start, end) for _, start, end in self.week())
        slots = []
        for day in (self.monday + timedelta(days=number) for number in range(5)):
            free_from, closing = (datetime.combine(day, hour, ZONE) for hour in WORKDAY)
            for start, end in [*(span for span in busy if span[0] < closing), (closing, closing)]:
                if start - free_from >= length:
                    slots.append((free_from, start))
                free_from = max(free_from, end)
        return slots
