"""When the person, and perhaps others, are free."""

import asyncio
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from davenport import Accounts, Own, Paging
from davenport_calendar import free_busy, free_slots
from davenport_calendar.calendars import Calendars
from davenport_calendar.changes.sending import guests
from davenport_calendar.free_slots import Hours
from davenport_calendar.results import Slot, Slots
from davenport_calendar.spans import Interval, Span, merged

MOST_BUSY = 200


async def find_slots(
    accounts: Accounts[Calendars],
    span: Span,
    hours: Hours,
    minutes: int,
    attendees: Sequence[str],
    paging: Paging,
    *,
    show_busy: bool,
) -> Slots:
    addresses = list(dict.fromkeys(each.address for each in guests(attendees)))

    async def theirs(account: Calendars) -> dict[str, list[Interval]]:
        if not addresses:
            return {}
        mine = await account.addresses()
        others = [each for each in addresses if each not in mine]
        return await free_busy.ask(account.store, others, span) | {each: [] for each in mine}

    own, told = await asyncio.gather(
        accounts.each(lambda account: account.busy(span)), accounts.each(theirs)
    )
    periods = [each.periods for each in own] + [busy for each in told for busy in each.values()]
    low, high = span.interval
    busy = [
        (max(a, low), min(b, high)) for a, b in merged(each for some in periods for each in some)
    ]
    busy = [(start, end) for start, end in busy if start < end]
    over = free_slots.from_now(span, accounts.context.now())
    found = free_slots.free(hours.within(span), busy + over, minutes * 60)
    page = paging.cut(found, key=lambda interval: interval)
    warnings = [warning for each in own for warning in each.warnings]
    if show_busy and len(busy) > MOST_BUSY:
        warnings.append(Own(f"Only the first {MOST_BUSY} busy periods are listed."))
    return Slots(
        slots=page.showing(_slots(page.items)),
        hours=Own(hours),
        busy=_slots(busy[:MOST_BUSY]) if show_busy else (),
        unknown=[each for each in addresses if not any(each in known for known in told)],
        warnings=warnings,
    )


def _slots(intervals: Iterable[Interval]) -> list[Slot]:
    return [Slot(*(datetime.fromtimestamp(each, UTC) for each in pair)) for pair in intervals]
