"""The expander and the zones, against independent implementations."""

from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from davenport_calendar.ical.expansion import check, expand
from davenport_calendar.ical.rules import WEEKDAYS, BadRule, read_rule
from davenport_calendar.ical.series import read_series
from davenport_calendar.ical.zones import Zones, named_zone
from davenport_dav.components import parse
from tests.calendar.objects import entry, event


def some(name, values):
    lists = st.lists(st.sampled_from(list(values)), min_size=1, max_size=3, unique=True)
    return st.just("") | st.just("") | lists.map(lambda each: f";{name}={','.join(map(str, each))}")


@st.composite
def rules(draw):
    frequency = draw(
        st.sampled_from(["YEARLY", "MONTHLY", "WEEKLY", "DAILY", "HOURLY", "MINUTELY"])
    )
    parts = [some("BYMONTH", range(1, 13)), some("BYHOUR", [0, 9, 23]), some("BYMINUTE", [0, 30])]
    days = [some("BYDAY", WEEKDAYS)]
    if frequency in ("YEARLY", "MONTHLY"):
        days += [some("BYDAY", ["1MO", "-1FR", "3WE", "5SU", "-2TU"])]
        parts += [some("BYMONTHDAY", [1, 13, 29, 31, -1, -3]), some("BYSETPOS", [1, 2, -1])]
    if frequency == "YEARLY":
        days += [some("BYYEARDAY", [1, 100, 366, -1]), st.just(";BYWEEKNO=2,20,-2;BYDAY=MO,SU")]
    interval = draw(st.sampled_from([1, 2, 3, 7]) if frequency != "MINUTELY" else st.just(45))
    text = f"FREQ={frequency};INTERVAL={interval};WKST={draw(st.sampled_from(['MO', 'SU']))}"
    return text + draw(st.one_of(days)) + "".join(map(draw, parts))


@settings(max_examples=300)
@given(rules(), st.integers(0, 3000 * 48), st.integers(0, 11))
def test_rules_give_the_same_times_as_dateutil_from_any_point(text, half_hours, skipped):
    start = datetime.fromisoformat("2020-01-01") + timedelta(minutes=30 * half_hours)
    rule = read_rule(text)
    try:
        check(rule, start)
    except BadRule:
        assume(False)
    expected = list(islice(rrulestr(text, dtstart=start), 12))[skipped:]
    assert list(expand(rule, start, expected[0], expected[-1])) == expected


def starts(data):
    [series] = read_series(parse(data))
    return [each.start.isoformat()[:16] for each in series.occurrences()]


def test_a_date_as_until_includes_that_whole_day():
    data = event("A", "20270301T230000", None, "RRULE:FREQ=DAILY;UNTIL=20270303")
    assert starts(data) == [f"2027-03-0{day}T23:00" for day in (1, 2, 3)]


def test_a_start_outside_its_rule_counts_as_the_first_occurrence():
    data = event("A", "20270301T090000", None, "RRULE:FREQ=WEEKLY;BYDAY=WE;COUNT=2")
    assert starts(data) == ["2027-03-01T09:00", "2027-03-03T09:00"]


def test_dates_periods_and_exclusion_rules_combine():
    data = event(
        "A",
        "20270301T090000",
        None,
        "RRULE:FREQ=DAILY;COUNT=7",
        "EXRULE:FREQ=WEEKLY;BYDAY=TU,WE,TH",
        "EXDATE;VALUE=DATE:20270306",
        "RDATE;VALUE=PERIOD:20270310T120000Z/PT3H",
    )
    assert [start[8:] for start in starts(data)] == ["01T09:00", "05T09:00", "07T09:00", "10T13:00"]
    assert list(read_series(parse(data))[0].occurrences())[-1].end.hour == 16


@pytest.mark.parametrize(("duration", "hour"), [("P1D", 12), ("PT24H", 13)])
def test_a_day_and_24_hours_differ_at_a_clock_change(duration, hour):
    data = entry("VEVENT", "DTSTART;TZID=Europe/Berlin:20270327T120000", f"DURATION:{duration}")
    assert next(read_series(parse(data))[0].occurrences()).end.hour == hour


def test_an_unknown_zone_floats_and_is_reported():
    [series] = read_series(parse(event("A", "20270301T090000", zone="../../etc/passwd")))
    assert series.start.tzinfo is None
    assert "unknown time zone" in series.problems[0].text


@pytest.mark.parametrize(
    "name", ["europe/berlin", "W. Europe Standard Time", "/mozilla.org/20050126_1/Europe/Berlin"]
)
def test_a_zone_is_found_under_its_other_names(name):
    assert named_zone(name) == ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize("day", ["2027-03-27", "2027-10-30"])
def test_a_custom_zone_agrees_with_zoneinfo_through_a_clock_change(cases, day):
    data = (cases / "c04-moved-excluded-cancelled.ics").read_bytes()
    custom = Zones(parse(data.replace(b"Europe/Berlin", b"Mine"))).find("Mine")
    berlin = ZoneInfo("Europe/Berlin")
    for half_hours in range(96):
        clock = datetime.fromisoformat(day) + timedelta(minutes=30 * half_hours)
        assert custom.utcoffset(clock) == berlin.utcoffset(clock)
        moment = clock.replace(tzinfo=UTC)
        assert moment.astimezone(custom).isoformat() == moment.astimezone(berlin).isoformat()
