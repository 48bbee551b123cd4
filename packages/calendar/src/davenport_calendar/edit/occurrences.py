"""Taking single occurrences out of a series, and cutting a series in two."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from davenport import InvalidInput
from davenport_calendar.edit.document import RECURRENCE, Document, keep_dates, with_rule
from davenport_calendar.ical.expansion import expand
from davenport_calendar.ical.rules import Rule
from davenport_calendar.ical.series import Occurrence, Series
from davenport_calendar.ical.times import like, stamp, wall, write_time, zone_of
from davenport_dav.components import Component


def detach(document: Document, slots: Iterable[int]) -> Document:
    """Give each slot a part that is its alone: a whole copy, with attendees and alarms."""
    slots = sorted(slots)
    for slot in slots:
        if (part := document.series.exceptions.get(slot)) and part.onward:
            document = _hand_on(document, slot + 1)
            own = document.series.exceptions[slot].component
            document = document.swap({own: [_with_range(own)]})
    series = document.series
    found = (series.at(slot) for slot in slots if slot not in series.exceptions)
    return document.add(*(_copy(document, each) for each in found if each))


def exclude(document: Document, slot: int) -> Document:
    document = detach(document, [slot])
    series = document.series
    swaps: dict[Component, list[Component]] = {series.exceptions[slot].component: []}
    if series.master and series.start:
        master = series.master.component
        swaps[master] = [master.add(document.line("EXDATE", series.time_of(slot)))]
    return document.swap(swaps)


def single(document: Document, occurrence: Occurrence) -> Document:
    """Just this occurrence, as an entry that does not repeat."""
    kept = document.placed(occurrence.part.component, occurrence.start, occurrence.length)
    swaps: dict[Component, list[Component]] = {part.component: [] for part in document.series.parts}
    swaps[occurrence.part.component] = [kept.without("RECURRENCE-ID", *RECURRENCE)]
    return document.swap(swaps)


def has_earlier(series: Series, slot: int) -> bool:
    return any(each < slot for each in series.exceptions) or any(series.slots(until=slot))


def head(document: Document, slot: int) -> Document:
    """The occurrences before a slot."""
    series = document.series
    later = (part for each, part in series.exceptions.items() if each >= slot)
    swaps: dict[Component, list[Component]] = {part.component: [] for part in later}
    if series.master and (start := series.start):
        master = series.master.component
        if rule := only_rule(series):
            earlier = _earlier(series, rule, slot)
            if rule.count and earlier:
                rule = rule.with_parts(COUNT=str(len(earlier)))
            else:
                last = earlier[-1] if earlier else wall(start) - timedelta(days=1)
                rule = ending(rule, like(start, last))
            master = with_rule(master, rule)
        for name in ("RDATE", "EXDATE"):
            master = keep_dates(series, master, name, lambda each: each < slot)
        if not rule and stamp(start) >= slot:
            master = master.add(document.line("EXDATE", start))
        swaps[series.master.component] = [master]
    return document.swap(swaps)


def tail(document: Document, slot: int) -> Document:
    """The occurrences from a slot on, with their exceptions and cancellations."""
    document = _hand_on(document, slot)
    series = document.series
    earlier = (part for each, part in series.exceptions.items() if each < slot)
    swaps: dict[Component, list[Component]] = {part.component: [] for part in earlier}
    if series.master and (start := series.start):
        master, first = series.master.component, series.time_of(slot)
        for name in ("RDATE", "EXDATE"):
            master = keep_dates(series, master, name, lambda each: each >= slot)
        if stamp(start) < slot:
            if rule := only_rule(series):
                # The slot may be an added date, and a rule counts its periods from DTSTART.
                resumes = next(expand(rule, start, since=wall(first)), None)
                if rule.count and resumes:
                    rule = rule.with_parts(
                        COUNT=str(rule.count - len(_earlier(series, rule, slot)))
                    )
                master = with_rule(master, rule if resumes else None)
                first = like(start, resumes) if resumes else first
            master = document.placed(master, first, series.master.length)
        swaps[series.master.component] = [master]
    return document.swap(swaps)


def only_rule(series: Series) -> Rule | None:
    master = series.main.component
    if len(master.lines("RRULE")) > len(series.rules[:1]) or master.line("EXRULE"):
        raise InvalidInput(
            "This series has several rules, or one that cannot be read, so it cannot be split or "
            "moved. Change single occurrences, or give the series a new recurrence."
        )
    return series.rules[0] if series.rules else None


def ending(rule: Rule, last: date) -> Rule:
    """UNTIL has the form of DTSTART, except that an instant must be in UTC."""
    if isinstance(last, datetime) and zone_of(last):
        last = last.astimezone(UTC)
    return rule.with_parts(COUNT=None, UNTIL=write_time(last))


def _earlier(series: Series, rule: Rule, slot: int) -> list[datetime]:
    """What counts towards COUNT before a slot: DTSTART, and excluded occurrences too."""
    assert series.start
    limit = wall(series.time_of(slot))
    counted = {wall(series.start), *expand(rule, series.start, until=limit)}
    return sorted(each for each in counted if each < limit)


def _hand_on(document: Document, slot: int) -> Document:
    """Repeat a THISANDFUTURE exception from before a slot, at the next occurrence it shapes."""
    series = document.series
    if not any(part.onward and each < slot for each, part in series.exceptions.items()):
        return document
    plain = next((each for each, _ in series.slots(slot) if each not in series.exceptions), None)
    found = series.at(plain) if plain is not None else None
    if not (found and found.part.replaces and series.slot_of(found.part.replaces) < slot):
        return document
    return document.add(_with_range(_copy(document, found), "THISANDFUTURE"))


def _copy(document: Document, occurrence: Occurrence) -> Component:
    assert occurrence.slot is not None
    copy = occurrence.part.component.without("RECURRENCE-ID", *RECURRENCE)
    marker = document.line("RECURRENCE-ID", document.series.time_of(occurrence.slot))
    return document.placed(copy, occurrence.start, occurrence.length).add(marker)


def _with_range(component: Component, *values: str) -> Component:
    (marker, *_) = component.lines("RECURRENCE-ID")
    return component.replace(marker, marker.with_param("RANGE", *values))
