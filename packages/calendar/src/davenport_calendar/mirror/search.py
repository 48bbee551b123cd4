"""Entries by their words or their people, each once, with the occurrence that is nearest to now.

What is to come is first, soonest first; then the past, latest first; then what has no date.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from davenport import Paging
from davenport_calendar.ical import todos
from davenport_calendar.ical.people import UNANSWERED
from davenport_calendar.ical.series import Occurrence, Series
from davenport_calendar.ical.times import DAWN, DAY, DUSK, Form, from_stamp, local, stamp
from davenport_calendar.mirror import agenda
from davenport_calendar.mirror.batches import Batch, leading
from davenport_calendar.mirror.index import AHEAD
from davenport_calendar.mirror.labels import View
from davenport_calendar.refs import Ref
from davenport_calendar.results import Event
from davenport_calendar.spans import Interval
from davenport_dav.spelling import as_typed, spelled_out

if TYPE_CHECKING:
    from davenport import Database

COMING, PAST, UNDATED = range(3)
ALL_TIME = (DAWN + DAY, DUSK - DAY)
MOST_WORDS = 20
_TRIGRAM = 3

Key = tuple[Any, ...]
"""The pivot, the group, the distance from the pivot, the item's id and which entry of it."""


@dataclass(frozen=True, slots=True)
class Criteria:
    query: str = ""
    attendee: str = ""
    kind: str | None = None
    span: Interval | None = None
    addresses: Sequence[str] = ()
    """One of them takes part, and it is not cancelled."""
    unanswered: bool = False
    past: bool = False
    """Each entry's last occurrence before now, and nothing that is only to come."""


@dataclass(frozen=True, slots=True)
class Match:
    key: Key
    event: Event


class _Row(NamedTuple):
    key: Key
    part: int
    slot: int | None
    start: int | None
    end: int | None


def search(db: Database, view: View, criteria: Criteria, now: int, paging: Paging) -> Batch[Match]:
    span = criteria.span or ALL_TIME
    # A later page keeps the first page's idea of now.
    pivot = paging.after[0] if paging.after else min(max(now, span[0]), span[1])
    query = _Query(db, view, criteria, span, pivot)
    singles, total = query.singles(paging)
    repeating = query.repeating()
    page = [Match(row.key, query.event(row)) for row in leading(singles + repeating, paging)]
    if criteria.span:
        agenda.warn(db, view, span)
    return Batch(page, total + len(repeating), view.warnings)


class _Query:
    def __init__(
        self, db: Database, view: View, criteria: Criteria, span: Interval, pivot: int
    ) -> None:
        self._db, self._view, self._criteria = db, view, criteria
        self._span, self._pivot = span, pivot
        wall_pivot = view.wall_stamp(pivot)
        self._values = agenda.bounds(view, span) | {"pivot": pivot, "wall_pivot": wall_pivot}
        self._source, self._where = self._matching()

    def singles(self, paging: Paging) -> tuple[list[_Row], int]:
        """A page of the entries with one date or none, and how many there are. SQL sorts them."""
        start, end, pivot = map(_on_its_clock, ("start", "end", "pivot"))
        where = f"{self._where} AND NOT (recurring AND kind = 'event')"
        if self._criteria.span:
            where += f" AND p.start < {end} AND (p.end > {start} OR p.start >= {start})"
        coming = f"(p.end > {pivot} OR p.start >= {pivot}) AND p.start < {end}"
        if self._criteria.past:
            where += f" AND p.end <= {pivot}"
        elif self._criteria.unanswered:
            where += f" AND {coming}"
        group = (
            f"CASE WHEN p.start IS NULL THEN {UNDATED} WHEN {coming} THEN {COMING} ELSE {PAST} END"
        )
        distance = f"ifnull(iif({coming}, p.start - {pivot}, {pivot} - p.start), 0)"
        after = dict(zip("abcd", paging.after[1:] if paging.after else (-1, 0, "", 0), strict=True))
        rows = self._db.execute(
            f"""SELECT {group} AS a, {distance} AS b, dav_items.id, nth, p.row, p.start, p.end
                FROM {self._source} WHERE {where} AND (a, b, dav_items.id, nth) > (:a, :b, :c, :d)
                ORDER BY a, b, dav_items.id, nth LIMIT :limit""",
            self._values | after | {"limit": paging.limit + 1},
        ).fetchall()
        total = len(rows)
        if paging.after or total > paging.limit:
            count = f"SELECT count(*) FROM {self._source} WHERE {where}"
            (total,) = self._db.execute(count, self._values).fetchone()
        return [_Row((self._pivot, *row[:4]), row[4], None, *row[5:]) for row in rows], total

    def repeating(self) -> list[_Row]:
        """Each series with a matching part, at the nearest occurrence of such a part."""
        best: dict[Key, _Row] = {}
        for row in self._nearest():
            entry = row.key[-2:]
            if entry not in best or row.key < best[entry].key:
                best[entry] = row
        return list(best.values())

    def event(self, row: _Row) -> Event:
        view, ref = self._view, Ref(row.key[-2], row.key[-1], row.slot)
        label, answer = agenda.labelled(self._db, view, row.part)
        stamps = (row.start, row.end)
        start, end = (None if each is None else from_stamp(each, label.form) for each in stamps)
        if label.kind == "task":
            start = self._due(row, ref) if label.recurring else end
        start, end = (local(each, view.zone) if each else None for each in (start, end))
        return view.event(ref, label, start, end, answer)

    def _due(self, row: _Row, ref: Ref) -> date | None:
        (item,) = self._db.execute("SELECT item FROM parts WHERE row = ?", [row.part]).fetchone()
        series = dict(agenda.entries_in(self._db, self._view, item))[ref.at(None)]
        now = local(from_stamp(self._pivot, Form.INSTANT), self._view.zone)
        return shown.occurrence.end if (shown := todos.shown_instance(series, now)) else None

    def _nearest(self) -> Iterator[_Row]:
        start, end, pivot = map(_on_its_clock, ("start", "end", "pivot"))
        own = "SELECT concat_ws(' ', o.slot, o.start, o.end) FROM occurrences o WHERE part = p.row"
        coming = f"{own} AND o.end > {pivot} AND o.start < {end} ORDER BY o.end LIMIT 1"
        past = f"{own} AND o.end <= {pivot} AND o.end > {start} ORDER BY o.end DESC LIMIT 1"
        near = f"({past})" if self._criteria.past else f"ifnull(({coming}), ({past}))"
        outside = f"""SELECT 1 FROM unindexed u WHERE u.item = p.item
                      AND :pivot BETWEEN u.start - {DAY} AND u.end + {DAY}"""
        rows = self._db.execute(
            f"""SELECT dav_items.id, nth, p.item, p.row, form, repeats, p.slot, p.start, p.end,
                       iif(repeats, {near}, NULL), repeats AND EXISTS ({outside})
                FROM {self._source} WHERE {self._where} AND recurring AND kind = 'event'""",
            self._values,
        )
        unsure: dict[int, list[tuple[int, int, int | None, int]]] = {}
        for id, nth, item, part, form, repeats, slot, start, end, near, outside in rows.fetchall():
            if not repeats:
                yield from self._row(id, nth, part, form, slot, start, end)
            elif near and not outside:
                yield from self._row(id, nth, part, form, *map(int, near.split()))
            else:
                unsure.setdefault(item, []).append((nth, part, slot, form))
        yield from self._expanded(unsure)

    def _expanded(
        self, unsure: dict[int, list[tuple[int, int, int | None, int]]]
    ) -> Iterator[_Row]:
        """The index had no answer for these parts, or may have missed a nearer occurrence."""
        partly = (
            {item for (item,) in self._db.execute(agenda.UNINDEXED, self._values)} if unsure else ()
        )
        for item, entry, series in agenda.events_in(
            self._db, self._view, (i for i in unsure if i in partly)
        ):
            for nth, part, slot, form in unsure[item]:
                if nth == entry.nth and (found := self._near(entry, series, slot)):
                    times = stamp(found.start), stamp(found.end)
                    yield from self._row(entry.item, nth, part, form, found.slot, *times)

    def _near(self, entry: Ref, series: Series, slot: int | None) -> Occurrence | None:
        part = series.master if slot is None else series.exceptions[slot]

        def own(span: Interval) -> Iterator[Occurrence]:
            return (
                each for each in agenda.within(self._view, entry, series, span) if each.part is part
            )

        if not self._criteria.past and (found := next(own((self._pivot, self._span[1])), None)):
            return found
        # Looking back a little way first spares a walk through the whole of an old series.
        for since in (max(self._pivot - AHEAD, self._span[0]), self._span[0]):
            if last := deque(own((since, self._pivot)), 1):
                return last[0]
        return None

    def _row(
        self, id: str, nth: int, part: int, form: int, slot: int | None, start: int, end: int
    ) -> Iterator[_Row]:
        """Nothing, if the occurrence is outside what was asked for."""
        prefix = "wall_" if form else ""
        low, high, pivot = (self._values[prefix + name] for name in ("start", "end", "pivot"))
        coming = end > pivot or start >= pivot
        unwanted = self._criteria.past if coming else self._criteria.unanswered
        if start < high and (end > low or start >= low) and not unwanted:
            place = (COMING, start - pivot) if coming else (PAST, pivot - start)
            yield _Row((self._pivot, *place, id, nth), part, slot, start, end)

    def _matching(self) -> tuple[str, str]:
        criteria, values = self._criteria, self._values
        source, tests = "parts p", [self._view.scope.sql]
        if (worded := _with_words(self._db, criteria)) is not None:
            values["worded"] = worded
            source = "json_each(:worded) w CROSS JOIN parts p ON p.row = w.value"
        if criteria.kind:
            values["kind"] = criteria.kind
            tests.append("kind = :kind")
        if criteria.addresses or criteria.unanswered:
            tests += [f"p.row IN ({self._people()})", "status != 'cancelled'"]
        return f"{source} CROSS JOIN dav_items ON dav_items.row = p.item", " AND ".join(tests)

    def _people(self) -> str:
        if self._criteria.unanswered:
            invited = "EXISTS (SELECT 1 FROM people h WHERE h.part = people.part AND h.answer = '')"
            mine = f"{self._view.mine('address')} AND answer = '{UNANSWERED}'"
            return f"SELECT part FROM people WHERE {mine} AND {invited}"
        names = {f"with{at}": each for at, each in enumerate(self._criteria.addresses)}
        self._values |= names
        return (
            f"SELECT part FROM people WHERE address IN ({', '.join(f':{name}' for name in names)})"
        )


def _with_words(db: Database, criteria: Criteria) -> str | None:
    """The rows of the parts that hold every word, as JSON. None if no word is asked for."""
    tests, values, phrases = [], [], []
    for columns, text in ((["text", "people"], criteria.query), (["people"], criteria.attendee)):
        for word, spelled in zip(_words(text), _words(spelled_out(text)), strict=False):
            if len(word) >= _TRIGRAM:
                either = " OR ".join(f'"{each}"' for each in dict.fromkeys([word, spelled]))
                phrases.append(f"{{{' '.join(columns)}}}: ({either})")
            else:
                tests.append(f"({' OR '.join(f'instr({column}, ?)' for column in columns)})")
                values += [word] * len(columns)
    if phrases:
        tests.append("words MATCH ?")
        values.append(" AND ".join(phrases))
    query = f"SELECT json_group_array(rowid) FROM words WHERE {' AND '.join(tests)}"
    return str(db.execute(query, values).fetchone()[0]) if tests else None


def _words(text: str) -> list[str]:
    return as_typed(text).replace("\0", " ").replace('"', " ").split()[:MOST_WORDS]


def _on_its_clock(name: str) -> str:
    """A bound as the row's kind of stamp."""
    return f"iif(form, :wall_{name}, :{name})"
