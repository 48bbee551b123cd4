"""Whose birthday is coming up."""

from calendar import isleap
from datetime import date, timedelta

from davenport_contacts.mirror.listing import Row
from davenport_contacts.model import Day
from davenport_contacts.results import Birthday

_LEAP_DAY = 229


def days_ahead(start: date, days: int) -> dict[int, int]:
    """For each `month * 100 + day` from `start` to `days` later, how far off its first coming is.

    In a common year, 29 February is kept on the 28th.
    """
    ahead: dict[int, int] = {}
    for distance in range(min(days, (date.max - start).days) + 1):
        day = start + timedelta(distance)
        ahead.setdefault(day.month * 100 + day.day, distance)
        if (day.month, day.day) == (2, 28) and not isleap(day.year):
            ahead.setdefault(_LEAP_DAY, distance)
    return ahead


def birthday_of(row: Row, start: date) -> Birthday:
    """`row.rank` is the distance from `start`."""
    assert row.birthday
    coming = start + timedelta(row.rank)
    month, day = divmod(row.birthday, 100)
    age = coming.year - row.birth_year if row.birth_year else 0
    return Birthday(
        id=row.summary.id,
        formatted_name=row.summary.formatted_name,
        date=coming,
        in_days=row.rank,
        turns=age if age > 0 else None,
        birthday=Day(year=row.birth_year, month=month, day=day),
    )
