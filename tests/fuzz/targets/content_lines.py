"""vCard and iCalendar: the line editor, and the readers and recurrence rules that stand on it."""

from contextlib import suppress
from dataclasses import astuple
from datetime import datetime
from itertools import islice
from types import SimpleNamespace
from zoneinfo import ZoneInfo

from davenport import InvalidInput, TooLarge
from davenport_calendar.details import describe
from davenport_calendar.entries import Fetched
from davenport_calendar.ical.series import read_series
from davenport_calendar.ical.times import stamp
from davenport_calendar.mirror.index import rows_of
from davenport_calendar.refs import Ref
from davenport_contacts.mirror.index import prepare
from davenport_contacts.vcard.reading import read_contact
from davenport_dav.components import parse
from tests.fuzz.targets import cases, storable

NOW = datetime(2026, 3, 1, tzinfo=ZoneInfo("Pacific/Auckland"))
TEXT = "a;b,c\\n: é😀\n" * 8


def calendar(kind, *lines):
    rows = ("BEGIN:VCALENDAR", f"BEGIN:{kind}", "UID:u", *lines, f"END:{kind}", "END:VCALENDAR")
    return "\r\n".join(rows).encode()


SEEDS = [
    *cases("*.vcf", "*.ics"),
    calendar("VEVENT", "DTSTART:20260105T090000Z", "RRULE:FREQ=MONTHLY;BYDAY=-1FR,MO;BYSETPOS=1"),
    calendar("VEVENT", "DTSTART:20260105T090000", "RRULE:FREQ=HOURLY;INTERVAL=5;COUNT=4"),
    calendar("VEVENT", "DTSTART:20260105", "RRULE:FREQ=YEARLY;BYWEEKNO=2", "DURATION:P2D"),
    calendar("VEVENT", "DTSTART:20260105T090000Z", "RDATE:20260106T090000Z/PT1H"),
    calendar("VEVENT", 'ATTENDEE;CN="A, ^\'B":mailto:a@b.c', "BEGIN:VALARM", "TRIGGER:-PT5M"),
    calendar("VTODO", "DUE:20260105", "RRULE:FREQ=WEEKLY;COUNT=3", "PRIORITY:1"),
    calendar("VJOURNAL", "DTSTART:20260105", "DESCRIPTION:<b>a</b>\\nb"),
    b"BEGIN:VCARD\nVERSION:4.0\nN:a;b,c\nTEL;PREF=1:tel:+1555\nADR:;;a\nBDAY:--0229\n"
    b"PHOTO:data:image/png;base64,iVBORw0KGgo=\nX-A;ENCODING=b:AAAA\nEND:VCARD\n",
]
WORDS = [
    *b"BEGIN: END: AGENT: VCARD VEVENT VTODO VTIMEZONE STANDARD ;CHARSET=utf-16 ;TZID=".split(),
    *b";ENCODING=QUOTED-PRINTABLE ;BASE64 ;RANGE=THISANDFUTURE ;RELATED=END KIND:group".split(),
    *b";BYDAY= ;BYMONTH=2 ;BYMONTHDAY=-1 ;BYYEARDAY= ;BYHOUR= ;BYSECOND=60 ;UNTIL=".split(),
    *b"SECONDLY DAILY YEARLY 00010101 99991231 T235959 +2359 -2359 P999999999D 99999999999".split(),
    *(b"\n%s:" % name for name in b"EXDATE RDATE EXRULE RECURRENCE-ID DURATION SEQUENCE".split()),
    *(b"\r\n", b"\r\n ", b"=\r\n", b"\xef\xbb\xbf", "²".encode(), "٣".encode()),
]


def check(data):
    with suppress(TooLarge):
        root = parse(data)
        assert bytes(root) == data
        for component in islice(root.walk(), 3):
            check_edit(root, component)
        if card := root.component("VCARD"):
            storable(astuple(read_contact(card)), astuple(prepare(data)))
        if entries := read_series(root):
            storable([astuple(entry) for entry in rows_of(data)])
            check_series(entries[0], data)


def check_edit(root, component):
    """New text reads back as it was given, and no other line is joined, split or lost."""
    lines = [line for line in component.lines() if line.name not in ("BEGIN", "END", "AGENT")]
    if not lines:
        return
    old = lines[len(root.begin + component.begin + lines[0].raw) % len(lines)]
    with suppress(InvalidInput):
        new = old.with_text(TEXT)
        assert new.text == TEXT
        expected = [(new if line is old else line) for line in all_lines(root)]
        written = all_lines(parse(bytes(root.replace(old, new))))
        assert [(each.name, each.text) for each in written] == [
            (each.name, each.text) for each in expected
        ]


def all_lines(root):
    return [line for component in (root, *root.walk()) for line in component.lines()]


def check_series(series, data):
    item = SimpleNamespace(data=data, collection=SimpleNamespace(name="Work", read_only=False))
    describe(Fetched.read(Ref("a"), item), NOW, [], offset=0, parent="")
    for found in islice(series.occurrences(), 3):
        assert stamp(found.start) <= stamp(found.end) + 2 * 86_400  # A zone may jump back.
        if found.slot is not None:
            ref = Ref.parse(str(Ref("a", slot=found.slot)))
            assert series.at(ref.slot).slot == found.slot
