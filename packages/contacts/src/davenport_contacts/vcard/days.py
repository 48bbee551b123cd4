"""Birthdays and anniversaries, which may lack their year."""

import re
from datetime import date

from davenport_contacts.model import Day
from davenport_dav.lines import Line

# Apple's stand-in for no year. It is a leap year, so every day of the year exists in it.
NO_YEAR = 1604
OMIT_YEAR = "X-APPLE-OMIT-YEAR"

_DATE = re.compile(r"(?:(\d{4})[-/.]?|--)(\d\d|\d(?=[-/.]))[-/.]?(\d\d?)(?:[TZ ].*)?", re.ASCII)
_DOTTED = re.compile(r"(\d\d?)\. ?(\d\d?)\. ?(\d{4})?", re.ASCII)


def read_day(line: Line) -> Day | None:
    """None for what names no day of the year beyond doubt, such as `1980` or `03/04/1980`."""
    text = line.text.strip().upper()
    if found := _DATE.fullmatch(text):
        year, month, day = found.groups()
    elif found := _DOTTED.fullmatch(text):
        day, month, year = found.groups()
    else:
        return None
    known = year not in (None, "0000", "0001", str(NO_YEAR), line.param(OMIT_YEAR))
    read = Day(year=int(year) if known else None, month=int(month), day=int(day))
    return read if exists(read) else None


def day_line(line: Line, day: Day, version: str) -> Line:
    """The line with another day, as its version of vCard writes one."""
    text = str(day)
    omitted = []
    if version == "4.0":
        text = text.replace("-", "") if day.year else f"--{day.month:02}{day.day:02}"
    elif not day.year and not line.value.startswith("--"):
        # vCard 3 has no way to say this. Apple's is the one that most programs read.
        text, omitted = f"{NO_YEAR}{text[1:]}", [str(NO_YEAR)]
    if (line.param("VALUE") or "date").lower() != "date":
        line = line.with_param("VALUE")
    return line.with_param(OMIT_YEAR, *omitted).with_value(text)


def exists(day: Day) -> bool:
    try:
        date(day.year or NO_YEAR, day.month, day.day)
    except ValueError, OverflowError:
        return False
    return True
