"""Which busy events overlap."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from davenport import Accounts, Paging, instant
from davenport_calendar.calendars import Calendars
from davenport_calendar.ical.expansion import Exhausted
from davenport_calendar.ical.series import Occurrence, Series
from davenport_calendar.ical.times import DAY, stamp
from davenport_calendar.mirror.batches import combined
from davenport_calendar.mirror.labels import Hit
from davenport_calendar.results import Event
from davenport_calendar.spans import Span

MOST_SHOWN = 5
AHEAD = 28 * DAY
_MOST_COMPARED = Paging(limit=1000)


async def clashes(
    accounts: Accounts[Calendars], series: Series, first: Occurrence, item: str, *, alone: bool
) -> list[Event]:
    """What is in the way of an occurrence and, unless `alone`, of its series for four weeks."""
    own, zone = [first], accounts.context.timezone
    if series.recurring and not alone:
        with suppress(Exhausted):
            own += islice(series.occurrences(stamp(first.end), stamp(first.start) + AHEAD), 100)
    spans = [
        Span(instant(each.start, zone), instant(each.end, zone)) for each in own if each.part.busy
    ]
    if not (intervals := [each.interval for each in spans if each.start < each.end]):
        return []
    whole = Span(min(each.start for each in spans), max(each.end for each in spans))
    found = await accounts.each(lambda account: account.events(whole, _MOST_COMPARED))
    hits = combined(found).rows
    others = (hit for hit in hits if hit.busy and not (item and hit.event.id.startswith(item)))
    overlapping = (
        hit for hit in others if any(hit.start < b and a < hit.end for a, b in intervals)
    )
    return [hit.event for hit in islice(overlapping, MOST_SHOWN)]


def marked(hits: Sequence[Hit]) -> list[Event]:
    """A day's events, each naming those that it overlaps. Whole days clash with nothing."""
    timed = [hit for hit in hits if hit.busy and hit.end > hit.start and not hit.whole_days]

    def others(hit: Hit) -> list[str]:
        overlapping = (each for each in timed if each.start < hit.end and hit.start < each.end)
        return (
            [each.event.id for each in overlapping if each is not hit][:3] if hit in timed else []
        )

    return [replace(hit.event, clashes_with=others(hit)) for hit in hits]
