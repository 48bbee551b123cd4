"""Edits whose right answer is not a plain shift, and the zones that are written."""

from datetime import UTC, date, datetime, timedelta
from io import StringIO
from zoneinfo import ZoneInfo

import pytest
from dateutil.tz import tzical

from davenport import InvalidInput
from davenport_calendar.edit import events
from davenport_calendar.edit.document import Document
from davenport_calendar.edit.fields import Fields
from davenport_calendar.edit.finishing import finish
from davenport_calendar.edit.vtimezone import vtimezone
from davenport_calendar.ical.series import read_series
from davenport_calendar.ical.times import Length
from davenport_dav.components import parse
from tests.calendar.objects import entry, event, exception, lines_of, meeting

NOW = datetime(2027, 1, 1, tzinfo=UTC)
ME = "me@example.org"


def berlin(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo("Europe/Berlin"))


def updated(data, nth, scope, fields=None, **change):
    [series] = read_series(root := parse(data))
    slot = list(series.occurrences())[nth].slot
    wish = events.Update(fields or Fields(), **change)
    result = events.update(Document.open(root, series), slot, scope, wish)
    return [finish(each, series, NOW, [ME]) for each in (result.head, result.document) if each]


def starts(items):
    found = (
        o for data in items for series in read_series(parse(data)) for o in series.occurrences()
    )
    return sorted(each.start.isoformat()[5:16] for each in found)


@pytest.mark.parametrize("rule", ["BYDAY=2TU", "BYDAY=TU;BYSETPOS=2"])
def test_a_monthly_weekday_keeps_its_place_and_its_cancellation(rule):
    cancelled = "EXDATE;TZID=Europe/Berlin:20270413T100000"
    data = event(
        "Board", "20270209T100000", None, f"RRULE:FREQ=MONTHLY;{rule};UNTIL=20270511", cancelled
    )
    moved = updated(data, 1, "series", start=berlin("2027-03-11T10:00"))
    assert starts(moved) == ["02-11T10:00", "03-11T10:00", "05-13T10:00"]


def test_a_rule_that_does_not_carry_over_asks_for_the_new_one():
    data = event("Pay", "20270301T100000", None, "RRULE:FREQ=MONTHLY;BYMONTHDAY=1,15;COUNT=2")
    with pytest.raises(InvalidInput, match="recurrence"):
        updated(data, 0, "series", start=berlin("2027-03-02T10:00"))
    rule = "FREQ=MONTHLY;BYMONTHDAY=2,16;COUNT=2"
    moved = updated(data, 0, "series", start=berlin("2027-03-02T10:00"), rule=rule)
    assert starts(moved) == ["03-02T10:00", "03-16T10:00"]


def test_a_new_rule_starts_at_its_first_match_and_keeps_the_exceptions_that_fit():
    own = [exception(f"202703{day}T100000", "Own", f"202703{day}T150000") for day in ("02", "03")]
    data = event("A", "20270301T100000", None, "RRULE:FREQ=DAILY;COUNT=5", exceptions=own)
    assert starts(updated(data, 0, "series", rule="FREQ=WEEKLY;BYDAY=WE;COUNT=2")) == [
        "03-03T15:00",
        "03-10T10:00",
    ]
    assert starts(updated(data, 3, "series", rule="")) == ["03-04T10:00"]


def test_a_series_becomes_all_day_with_its_exceptions():
    own = [exception("20270302T100000", "Own", "20270306T150000")]
    lines = ["RRULE:FREQ=DAILY;UNTIL=20270304T090000Z", "EXDATE:20270303T090000Z"]
    data = event("A", "20270301T100000", None, *lines, exceptions=own)
    [result] = updated(data, 0, "series", start=date(2027, 3, 1), length=Length(days=1))
    assert starts([result]) == ["03-01", "03-04", "03-06"]
    assert {"RRULE:FREQ=DAILY;UNTIL=20270304", "DTEND;VALUE=DATE:20270307"} <= set(lines_of(result))


@pytest.mark.parametrize(
    ("nth", "scope", "hours"),
    [
        (1, "occurrence", "10 16 12 12"),
        (2, "following", "10 12 16 16"),
        (3, "occurrence", "10 12 12 16"),
    ],
)
def test_an_exception_for_all_later_occurrences_survives_edits_among_them(nth, scope, hours):
    onward = exception("20270302T100000", "Later", "20270302T120000")
    onward[0] = onward[0].replace(";", ";RANGE=THISANDFUTURE;", 1)
    data = event("A", "20270301T100000", None, "RRULE:FREQ=DAILY;COUNT=4", exceptions=[onward])
    moved = updated(data, nth, scope, start=berlin(f"2027-03-0{nth + 1}T16:00"))
    assert [start[6:8] for start in starts(moved)] == hours.split()


def test_occurrences_without_a_master_are_edited_in_place():
    own = [exception(f"2027030{day}T100000", "Own", f"2027030{day}T100000") for day in (1, 2, 3)]
    moved = updated(
        entry("VEVENT", exceptions=own), 1, "following", start=berlin("2027-03-02T11:00")
    )
    assert (len(moved), starts(moved)) == (1, ["03-01T10:00", "03-02T11:00", "03-03T11:00"])


def test_an_occurrence_keeps_the_attendees_and_only_an_organizer_raises_its_sequence():
    for host, sequence in ((ME, "SEQUENCE:5"), ("host@example.org", "SEQUENCE:4")):
        lines = ["RRULE:FREQ=DAILY;COUNT=3", "SEQUENCE:4", *meeting(host, "ann@example.org")]
        data = event("A", "20270301T100000", None, *lines)
        [result] = updated(data, 1, "occurrence", start=berlin("2027-03-02T11:00"))
        assert [line for line in lines_of(result) if line.startswith("SEQ")] == [
            "SEQUENCE:4",
            sequence,
        ]
        assert result.count(b"ann@example.org") == 2


def test_a_new_text_takes_its_stale_twins_with_it():
    twins = ["LOCATION:Old", "X-APPLE-STRUCTURED-LOCATION:geo:1,2", "X-ALT-DESC:<p>Old</p>"]
    [result] = updated(
        event("A", "20270301T100000", None, *twins), 0, "series", Fields(None, "New", "New")
    )
    assert b"Old" not in result and b"geo:" not in result


@pytest.mark.parametrize(
    "name",
    [
        "Europe/Berlin",
        "America/New_York",
        "Australia/Lord_Howe",
        "Asia/Jerusalem",
        "Asia/Tokyo",
        "America/Sao_Paulo",
    ],
)
def test_another_reader_gets_the_right_offsets_from_a_written_zone(name):
    zone = ZoneInfo(name)
    theirs = tzical(StringIO(bytes(vtimezone(name, zone, 2005, 2027)).decode())).get()
    for year in (2005, 2018, 2027, 2060):
        for day in range(0, 365, 2):
            noon = datetime.fromisoformat(f"{year}-01-01T12:00") + timedelta(days=day)
            assert theirs.utcoffset(noon) == zone.utcoffset(noon), noon


def test_a_zone_with_steady_rules_is_written_as_two_of_them():
    lines = lines_of(bytes(vtimezone("Europe/Berlin", ZoneInfo("Europe/Berlin"), 2027, 2027)))
    assert [line for line in lines if line.startswith(("DTSTART", "RRULE", "BEGIN:D"))] == [
        "BEGIN:DAYLIGHT",
        "DTSTART:20260329T020000",
        "RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU",
        "DTSTART:20261025T030000",
        "RRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU",
    ]


@pytest.mark.parametrize(("rule", "day"), [("FREQ=MONTHLY", 31), ("FREQ=MONTHLY;BYDAY=3MO", 9)])
def test_a_move_that_would_lose_occurrences_is_refused(rule, day):
    data = event("A", "20270308T100000", None, f"RRULE:{rule};COUNT=4")
    with pytest.raises(InvalidInput, match="recurrence"):
        updated(data, 0, "series", start=berlin(f"2027-03-{day:02}T10:00"))
