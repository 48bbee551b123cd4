"""Giving an entry a rule, and carrying a rule over to another day or time."""

from calendar import monthrange
from datetime import date, datetime, timedelta

from davenport import InvalidInput
from davenport_calendar.edit.document import Document, with_rule
from davenport_calendar.edit.occurrences import ending
from davenport_calendar.ical.expansion import check, expand, last_allowed
from davenport_calendar.ical.rules import SECONDS_IN, WEEKDAYS, BadRule, Rule, read_rule
from davenport_calendar.ical.times import form_of, like, wall

Parts = dict[str, str | None]


def set_rule(document: Document, text: str) -> Document:
    """The series starts at the rule's first match. Exceptions that it has no place for go."""
    series = document.series
    if not (series.master and series.start):
        raise InvalidInput("Only an entry with a date, and with its whole series here, can repeat.")
    try:
        rule, first = _fitted(read_rule(text), series.start)
    except BadRule as error:
        raise InvalidInput(f"recurrence {error}.") from None
    master = series.master.component.without("EXRULE")
    if not master.line("DTSTART"):  # A task's rule needs one to count from.
        master = document.with_time(master.add(document.line("DTSTART", first)), "DUE", first)
    master = with_rule(document.placed(master, first, series.master.length), rule)
    document = document.swap({series.master.component: [master]})
    series = document.series
    stray = (part for at, part in series.exceptions.items() if not any(series.slots(at, at + 1)))
    return document.swap({part.component: [] for part in stray})


def carried(rule: Rule, first: date, origin: date, target: date) -> tuple[Rule, date | None]:
    """The rule that has `target` where this one has `origin`.

    Also its first occurrence, unless that simply moves as far as `origin` does.
    """
    old, new = wall(origin), wall(target)
    days, parts = (new.date() - old.date()).days, Parts()
    if rule.frequency in SECONDS_IN:
        _require(form_of(origin) == form_of(target) and "BY" not in rule.text)
        return rule, None
    if old.time() != new.time() or form_of(origin) != form_of(target):
        _require(all(len(each) <= 1 for each in (rule.hours, rule.minutes, rule.seconds)))
        parts |= {"BYHOUR": None, "BYMINUTE": None, "BYSECOND": None}
    if not days:
        return rule.with_parts(**parts), None
    _require(not (rule.year_days or rule.weeks))
    if rule.frequency in ("DAILY", "WEEKLY"):
        return rule.with_parts(**parts | _rotated(rule, days)), None
    _require(any(expand(rule, first, until=wall(first))))
    rule = rule.with_parts(**parts | _same_place_in_month(rule, new))
    # A day that some months lack would silently skip those.
    by_date = (
        rule.frequency == "MONTHLY" and not rule.weekdays and min(rule.month_days, default=1) > 0
    )
    _require(not by_date or new.day <= max(old.day, 28))
    months = (
        (wall(first).year - old.year + new.year) * 12
        + wall(first).month
        - old.month
        + new.month
        - 1
    )
    month = new.replace(year=months // 12, month=months % 12 + 1, day=1)
    if rule.weekdays or rule.month_days:
        found = next(expand(endless(rule), like(target, month)), None)
    else:
        found = month + timedelta(days=new.day - 1)
    if found is None or found.month != month.month:
        raise unclear()
    return rule, like(target, found)


def endless(rule: Rule) -> Rule:
    return rule.with_parts(COUNT=None, UNTIL=None)


def unclear() -> InvalidInput:
    return InvalidInput(
        "The series' rule does not carry over to that start. Give the new `recurrence` as well."
    )


def _fitted(rule: Rule, start: date) -> tuple[Rule, date]:
    if "COUNT" in rule.parts and (rule.count is None or rule.until):
        raise BadRule("takes a COUNT of at least 1 or an UNTIL, but not both")
    if rule.frequency in SECONDS_IN and not isinstance(start, datetime):
        raise BadRule("cannot repeat a whole day within a day")
    check(rule, start)
    first = next(expand(endless(rule).with_parts(INTERVAL=None), start))
    if (last := last_allowed(rule, start)) < first:
        raise BadRule("ends before its first occurrence")
    return ending(rule, like(start, last)) if rule.until else rule, like(start, first)


def _rotated(rule: Rule, days: int) -> Parts:
    _require(not (rule.months or rule.month_days or rule.positions))
    weekdays = sorted({(day + days) % 7 for day, _ in rule.weekdays})
    parts: Parts = {"BYDAY": ",".join(WEEKDAYS[day] for day in weekdays)}
    if rule.interval > 1 and len(weekdays) > 1:
        # Which days share a week decides which are skipped together.
        parts["WKST"] = WEEKDAYS[(rule.week_start + days) % 7]
    return parts


def _same_place_in_month(rule: Rule, new: datetime) -> Parts:
    lists = (rule.months, rule.month_days, rule.weekdays, rule.positions)
    _require(all(len(each) <= 1 for each in lists) and not (rule.weekdays and rule.month_days))
    _require(not rule.months or rule.frequency == "YEARLY")
    left = monthrange(new.year, new.month)[1] - new.day
    parts: Parts = {"BYMONTH": str(new.month) if rule.months else None, "BYSETPOS": None}
    for day in rule.month_days:
        parts["BYMONTHDAY"] = str(-left - 1 if day < 0 and left < 7 else new.day)
    for _, nth in rule.weekdays:
        nth = nth or min(rule.positions, default=0)
        _require(bool(nth) and (rule.frequency == "MONTHLY" or bool(rule.months)))
        last = new.day > 28 or (nth < 0 and left < 7)
        parts["BYDAY"] = f"{-1 if last else (new.day + 6) // 7}{WEEKDAYS[new.weekday()]}"
    return parts


def _require(condition: bool) -> None:
    if not condition:
        raise unclear()
