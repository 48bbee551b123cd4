"""ISO 8601 arguments: a date, a local time or an instant."""

from datetime import date, datetime, time, tzinfo
from typing import Annotated

from pydantic import PlainValidator

YEARS = range(2, 9999)  # Leaves room to convert between zones at both ends.


def parse_moment(value: object) -> date:
    text = str(value).strip().upper()
    try:
        moment = date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("must be ISO 8601, like 2027-03-01 or 2027-03-01T14:30") from None
    if moment.year not in YEARS:
        raise ValueError(f"must be in the years {YEARS[0]} to {YEARS[-1]}")
    return moment


Moment = Annotated[date, PlainValidator(parse_moment)]
"""An argument that arrives as a `date`, or as a `datetime` with or without an offset."""


def instant(moment: date, zone: tzinfo) -> datetime:
    """The moment in `zone`. A date means its midnight, and a time without an offset is local."""
    if not isinstance(moment, datetime):
        return datetime.combine(moment, time(), zone)
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
