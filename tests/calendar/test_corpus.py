"""Files from real programs give the occurrences that other readers agree on."""

import json
from datetime import UTC, date, datetime

import pytest

from davenport_calendar.ical.series import read_series
from davenport_calendar.ical.times import DAY, stamp
from davenport_dav.components import parse


def spelled(value):
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
    return value.isoformat()


def occurrences(data, since, until):
    low, high = (stamp(date.fromisoformat(day[:10])) for day in (since, until))
    return [
        (series, each)
        for series in read_series(parse(data))
        if series.kind == "event"
        for each in series.occurrences(low - DAY, high + DAY)
        if since <= spelled(each.start) < until
    ]


def test_every_public_file_gives_its_expected_occurrences(test_data):
    folder = test_data / "formats"
    expectations = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    files = sorted((folder / "ical").iterdir())
    assert len(files) > 90
    wrong = {}
    for file in files:
        expected = expectations[f"ical/{file.name}"]["expected"]
        if expected is None:
            assert occurrences(file.read_bytes(), "2000-01-01", "2025-01-01"), file.name
            continue
        found = occurrences(file.read_bytes(), *expected["window"])
        rows = sorted(
            (spelled(each.start), series.uid, each.part.summary) for series, each in found
        )
        wanted = [(start, uid, summary) for uid, start, summary in expected["occurrences"]]
        if rows != wanted:
            wrong[file.name] = sorted(set(rows) ^ set(wanted))[:4]
    assert wrong == {}


@pytest.mark.parametrize("order", [1, -1])
def test_a_custom_zone_belongs_to_its_own_object_whichever_is_read_first(cases, order):
    starts = {"c02a": "2027-07-06T07:00:00Z", "c02b": "2027-07-06T13:00:00Z"}
    for name in list(starts)[::order]:
        data = (cases / f"{name}-custom-zone.ics").read_bytes()
        [(_, found)] = occurrences(data, "2027-07-01", "2027-08-01")
        assert spelled(found.start) == starts[name]
