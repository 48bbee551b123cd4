"""The occurrences in a span of time: from the index, and by expanding what it does not cover."""

import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from davenport import Paging, report_gap
from davenport_calendar.ical.expansion import Exhausted
from davenport_calendar.ical.people import DECLINED
from davenport_calendar.ical.series import Occurrence, Series, read_series
from davenport_calendar.ical.times import DAY, form_of, stamp
from davenport_calendar.mirror.batches import Batch, leading
from davenport_calendar.mirror.index import LONG, SHORT, SHORT_INSTANTS, SHORT_LOCAL
from davenport_calendar.mirror.labels import LABEL, Hit, Label, View
from davenport_calendar.refs import Ref
from davenport_calendar.spans import Interval
from davenport_dav.components import parse

if TYPE_CHECKING:
    from davenport import Database

MOST_EXPANDED = 5000
EXPANDING_SECONDS = 3.0

_FROM = "occurrences o CROSS JOIN dav_items ON dav_items.row = o.item"
UNINDEXED = f"SELECT item FROM unindexed WHERE start < :end + {DAY} AND end > :start - {DAY}"


class _Indexed(NamedTuple):
    key: tuple[Any, ...]
    row: tuple[Any, ...]


class _Expanded(NamedTuple):
    key: tuple[Any, ...]
    entry: Ref
    series: Series
    occurrence: Occurrence


def listing(db: Database, view: View, span: Interval, paging: Paging) -> Batch[Hit]:
    values = bounds(view, span)
    expanded = [
        _Expanded(_key(view, ref, each), ref, series, each)
        for ref, series, each in _expand(db, view, span)
    ]
    where = _indexed(view, expanded=_any_unindexed(db, values))
    keyed = "o.start, dav_items.id, nth, o.slot, o.part, o.end, o.local"
    rows = f"SELECT {keyed} FROM {_FROM} CROSS JOIN parts ON parts.row = o.part WHERE {where}"
    after = paging.after or (span[0] - SHORT - 1, "", 0, 0)
    values |= {f"after{at}": part for at, part in enumerate(after)} | {"limit": paging.limit + 1}

    # SQL pages the short events at fixed instants. Where the few others fall depends on the zone.
    (total,) = db.execute(
        f"SELECT count(*) FROM {_FROM} WHERE {where} AND {_INSTANTS}", values
    ).fetchone()
    found = db.execute(
        f"""{rows} AND {_INSTANTS} AND o.start >= :after0
            AND (o.start, dav_items.id, nth, o.slot) > (:after0, :after1, :after2, :after3)
            ORDER BY o.start, dav_items.id, nth, o.slot LIMIT :limit""",
        values,
    ).fetchall()
    others = db.execute(f"{rows} AND {_LOCAL} UNION ALL {rows} AND {_LONG}", values).fetchall()
    indexed = [_Indexed((view.instant(row[0], row[6]), *row[1:4]), row) for row in found + others]

    hits = [_hit(db, view, row) for _, row in leading(indexed, paging)]
    hits += [view.live_hit(*each[1:]) for each in leading(expanded, paging)]
    warn(db, view, span)
    return Batch(hits, total + len(others) + len(expanded), view.warnings)


def busy(db: Database, view: View, span: Interval) -> list[Interval]:
    """Whatever is not cancelled, transparent or declined."""
    values = bounds(view, span)
    declined = f"SELECT part FROM people WHERE {view.mine('address')} AND answer = '{DECLINED}'"
    where = _indexed(view, expanded=_any_unindexed(db, values))
    rows = f"FROM {_FROM} WHERE {where} AND o.busy AND o.part NOT IN ({declined})"
    found = db.execute(f"SELECT o.start, o.end {rows} AND {_INSTANTS}", values).fetchall()
    for lane in (_LOCAL, _LONG):
        others = db.execute(f"SELECT o.start, o.end, o.local {rows} AND {lane}", values)
        found += [
            (view.instant(start, local), view.instant(end, local)) for start, end, local in others
        ]
    for _, _, each in _expand(db, view, span):
        if each.part.busy and view.answer_in(each.part) != DECLINED:
            found.append(interval_of(view, each))
    warn(db, view, span)
    return found


def due_for_renewal(db: Database, view: View, now: int) -> list[int]:
    """Items whose indexed time no longer reaches far enough ahead."""
    query = f"""SELECT DISTINCT item FROM unindexed INDEXED BY unindexed_renew
                CROSS JOIN dav_items ON row = item WHERE renew < ? AND {view.scope.sql}"""
    return [item for (item,) in db.execute(query, [now])]


def bounds(view: View, span: Interval) -> dict[str, Any]:
    """The span as SQL parameters, for instants and for wall-clock times."""
    walls = {"wall_start": view.wall_stamp(span[0]), "wall_end": view.wall_stamp(span[1])}
    return {"start": span[0], "end": span[1], **walls, **view.me}


def warn(db: Database, view: View, span: Interval) -> None:
    rows = db.execute(
        f"""SELECT id, nth, text, hides FROM problems CROSS JOIN dav_items ON row = item
            WHERE {view.scope.sql} AND start < ? + {DAY} AND end > ? - {DAY} ORDER BY id""",
        span[::-1],
    )
    for id, nth, text, hides in rows:
        view.warn(Ref(id, nth), text, hides=hides)


def events_in(db: Database, view: View, items: Iterable[int]) -> Iterator[tuple[int, Ref, Series]]:
    """Read these items' events, for as long as one call may spend on that."""
    deadline = time.thread_time() + EXPANDING_SECONDS
    for item in items:
        if time.thread_time() > deadline:
            report_gap("Not every series could be expanded in time. Ask for a shorter range.")
            return
        yield from ((item, *each) for each in entries_in(db, view, item) if each[1].kind == "event")


def entries_in(db: Database, view: View, item: int) -> Iterator[tuple[Ref, Series]]:
    query = f"""SELECT id, data FROM dav_items JOIN dav_bodies ON item = row
                WHERE row = ? AND {view.scope.sql}"""
    for id, data in db.execute(query, [item]).fetchall():
        yield from ((Ref(id, nth), series) for nth, series in enumerate(read_series(parse(data))))


def within(view: View, entry: Ref, series: Series, span: Interval) -> Iterator[Occurrence]:
    """A series' occurrences in the span, up to a limit that a warning then names."""
    try:
        for count, each in enumerate(series.occurrences(span[0] - DAY, span[1] + DAY)):
            if count == MOST_EXPANDED:
                raise Exhausted
            start, end = interval_of(view, each)
            if start < span[1] and (end > span[0] or start >= span[0]):
                yield each
    except Exhausted:
        view.warn(entry, "repeats too often to be expanded over so long a time", hides=True)


def interval_of(view: View, occurrence: Occurrence) -> Interval:
    form = form_of(occurrence.start)
    return view.instant(stamp(occurrence.start), form), view.instant(stamp(occurrence.end), form)


def _in_lane(lane: int, start: str, end: str) -> str:
    """An event of no length counts where it starts."""
    reach = "" if lane == LONG else f"AND o.start >= {start} - {SHORT}"
    return f"lane = {lane} {reach} AND o.start < {end} AND (o.end > {start} OR o.start >= {start})"


_INSTANTS = _in_lane(SHORT_INSTANTS, ":start", ":end")
_LOCAL = _in_lane(SHORT_LOCAL, ":wall_start", ":wall_end")
_LONG = _in_lane(LONG, "iif(o.local, :wall_start, :start)", "iif(o.local, :wall_end, :end)")


def _any_unindexed(db: Database, values: dict[str, Any]) -> bool:
    return db.execute(f"{UNINDEXED} LIMIT 1", values).fetchone() is not None


def _indexed(view: View, *, expanded: bool) -> str:
    """An item that is expanded for this span has none of its rows used."""
    return view.scope.sql + (f" AND o.item NOT IN ({UNINDEXED})" if expanded else "")


def _expand(db: Database, view: View, span: Interval) -> Iterator[tuple[Ref, Series, Occurrence]]:
    items = db.execute(UNINDEXED, {"start": span[0], "end": span[1]})
    for _, entry, series in events_in(db, view, dict.fromkeys(item for (item,) in items)):
        yield from ((entry, series, each) for each in within(view, entry, series, span))


def _key(view: View, entry: Ref, found: Occurrence) -> tuple[int | str, ...]:
    return (
        view.instant(stamp(found.start), form_of(found.start)),
        entry.item,
        entry.nth,
        found.slot or 0,
    )


def _hit(db: Database, view: View, row: tuple[Any, ...]) -> Hit:
    start, id, nth, slot, part, end, _ = row
    label, answer = labelled(db, view, part)
    return view.hit(Ref(id, nth, slot), label, start, end, answer)


def labelled(db: Database, view: View, part: int) -> tuple[Label, str | None]:
    """A part's label, and the person's answer to it."""
    query = f"SELECT {LABEL}, {view.my_answer} FROM parts WHERE row = :part"
    *label, answer = db.execute(query, {"part": part, **view.me}).fetchone()
    return Label(*label), answer
