"""How a calendar object becomes rows.

Times are stamps, so no row depends on the person's zone or addresses. A series is indexed for
about a year back and a year and a half ahead; `unindexed` says where a read must expand it itself.
"""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

from davenport_calendar import reminders
from davenport_calendar.ical import people, todos
from davenport_calendar.ical.expansion import Exhausted
from davenport_calendar.ical.parts import Part
from davenport_calendar.ical.series import Occurrence, Problem, Series, read_series
from davenport_calendar.ical.times import DAWN, DAY, DUSK, Form, stamp
from davenport_calendar.mirror.labels import Label, label_of
from davenport_dav.components import parse
from davenport_dav.spelling import as_typed, spelled_out
from davenport_dav.store import Index

if TYPE_CHECKING:
    from davenport import Database

BACK = 400 * DAY
AHEAD = 550 * DAY
RENEW_AFTER = 150 * DAY
MOST_ROWS = 2000
LAST_ROWS = 200
SHORT = 2 * DAY
SEARCHED_CHARACTERS = 50_000
_STEPS_OF_A_ROW = 4

# An occurrence's lane. Only a short one can be found by its start alone.
SHORT_INSTANTS, SHORT_LOCAL, LONG = range(3)

SCHEMA = """
CREATE TABLE parts (
    row INTEGER PRIMARY KEY,
    item INTEGER NOT NULL REFERENCES dav_items (row) ON DELETE CASCADE,
    nth INTEGER NOT NULL,
    repeats INTEGER NOT NULL,  -- whether it shapes more than its own occurrence
    slot INTEGER,
    start INTEGER,
    end INTEGER,
    kind TEXT NOT NULL,
    form INTEGER NOT NULL,
    recurring INTEGER NOT NULL,
    busy INTEGER NOT NULL,
    status TEXT NOT NULL,
    summary TEXT NOT NULL,
    location TEXT NOT NULL
);
CREATE INDEX parts_item ON parts (item);
CREATE TABLE entries (
    item INTEGER NOT NULL REFERENCES dav_items (row) ON DELETE CASCADE,
    nth INTEGER NOT NULL,
    uid TEXT NOT NULL,
    PRIMARY KEY (item, nth)
) WITHOUT ROWID;
CREATE INDEX entries_uid ON entries (uid);
CREATE TABLE occurrences (
    lane INTEGER NOT NULL,
    start INTEGER NOT NULL,
    part INTEGER NOT NULL REFERENCES parts (row) ON DELETE CASCADE,
    slot INTEGER NOT NULL,
    end INTEGER NOT NULL,
    item INTEGER NOT NULL,
    local INTEGER NOT NULL,
    busy INTEGER NOT NULL,
    PRIMARY KEY (lane, start, part, slot)
) WITHOUT ROWID;
CREATE INDEX occurrences_part ON occurrences (part, end);
CREATE TABLE unindexed (
    item INTEGER NOT NULL REFERENCES dav_items (row) ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    renew INTEGER
);
CREATE INDEX unindexed_item ON unindexed (item, start, end);
CREATE INDEX unindexed_renew ON unindexed (renew);
CREATE TABLE problems (
    item INTEGER NOT NULL REFERENCES dav_items (row) ON DELETE CASCADE,
    nth INTEGER NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    text TEXT NOT NULL,
    hides INTEGER NOT NULL
);
CREATE INDEX problems_item ON problems (item);
CREATE TABLE people (
    part INTEGER NOT NULL REFERENCES parts (row) ON DELETE CASCADE,
    address TEXT NOT NULL,
    answer TEXT NOT NULL,  -- empty for the organizer
    PRIMARY KEY (part, address)
) WITHOUT ROWID;
CREATE INDEX people_address ON people (address, answer);
CREATE TABLE tasks (
    part INTEGER PRIMARY KEY REFERENCES parts (row) ON DELETE CASCADE,
    due INTEGER,
    priority INTEGER NOT NULL,
    closed INTEGER NOT NULL,
    done INTEGER NOT NULL,
    placeholder INTEGER NOT NULL,
    parent TEXT NOT NULL
);
CREATE VIRTUAL TABLE words USING fts5 (text, people, tokenize = 'trigram case_sensitive 1');
CREATE TRIGGER parts_deleted AFTER DELETE ON parts BEGIN
    DELETE FROM words WHERE rowid = old.row;
END;
"""


Values = tuple[object, ...]


@dataclass(frozen=True, slots=True)
class PartRows:
    place: Values
    label: Label
    words: tuple[str, str]
    people: dict[str, str]
    occurrences: Sequence[tuple[int, int, int]]
    task: Values | None


@dataclass(frozen=True, slots=True)
class EntryRows:
    uid: str
    parts: Sequence[PartRows]
    unindexed: Sequence[Values]
    problems: Sequence[Values]


def rows_of(data: bytes) -> list[EntryRows]:
    root = parse(data)
    if not (entries := read_series(root)) and not root.component("VCALENDAR"):
        raise ValueError("This is not iCalendar.")
    return [_entry_rows(series, int(time.time())) for series in entries]


def insert(db: Database, item: int, entries: Sequence[EntryRows]) -> None:
    for nth, entry in enumerate(entries):
        db.execute("INSERT INTO entries VALUES (?, ?, ?)", (item, nth, entry.uid))
        for values in entry.unindexed:
            db.execute("INSERT INTO unindexed VALUES (?, ?, ?, ?)", (item, *values))
        for values in entry.problems:
            db.execute("INSERT INTO problems VALUES (?, ?, ?, ?, ?, ?)", (item, nth, *values))
        for part in entry.parts:
            _insert_part(db, item, nth, part)


INDEX = Index(SCHEMA, rows_of, insert)


def _insert_part(db: Database, item: int, nth: int, part: PartRows) -> None:
    values = (item, nth, *part.place, *astuple(part.label))
    row = db.execute(f"INSERT INTO parts VALUES (NULL{', ?' * len(values)})", values).lastrowid
    db.execute("INSERT INTO words (rowid, text, people) VALUES (?, ?, ?)", (row, *part.words))
    db.executemany("INSERT INTO people VALUES (?, ?, ?)", [(row, *p) for p in part.people.items()])
    if part.task:
        db.execute("INSERT INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?)", (row, *part.task))
    local = part.label.form != Form.INSTANT
    short = SHORT_LOCAL if local else SHORT_INSTANTS
    db.executemany(
        "INSERT OR IGNORE INTO occurrences VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (
                short if end - start <= SHORT else LONG,
                start,
                row,
                slot,
                end,
                item,
                local,
                part.label.busy,
            )
            for start, end, slot in part.occurrences
        ],
    )


def _entry_rows(series: Series, now: int) -> EntryRows:
    if series.kind != "event":
        return EntryRows(series.uid, [_part_rows(series, series.main, [])], [], [])
    indexed, unindexed = _coverage(series, now)
    # An object that takes its whole budget is left out, or every listing would pay that again.
    series.zones.budget.spend(len(indexed) * _STEPS_OF_A_ROW)
    by_part: dict[Part, list[Occurrence]] = {part: [] for part in series.current_parts}
    for each in indexed:
        by_part[each.part].append(each)
    parts = [_part_rows(series, part, found) for part, found in by_part.items()]
    return EntryRows(series.uid, parts, unindexed, list(_problem_rows(series)))


def _coverage(series: Series, now: int) -> tuple[list[Occurrence], list[Values]]:
    """The occurrences to index, which are consecutive, and the time on either side of them."""
    indexed: list[Occurrence] = []
    since = now - BACK if series.rules else DAWN
    try:
        for each in series.occurrences(since):
            indexed.append(each)
            # One past the horizon is kept, so that a search knows the next occurrence.
            beyond = series.rules and stamp(each.start) > now + AHEAD
            if beyond or len(indexed) == MOST_ROWS:
                after = (stamp(each.start), DUSK, now + RENEW_AFTER)
                return indexed, [*_before(series, since), after]
        if indexed:
            return indexed, _before(series, since)
        last = deque(series.occurrences(), LAST_ROWS)
    except Exhausted:
        # Every read would spend as much, and get no further.
        series.problems.append(Problem("has too many occurrences to work out in full", hides=True))
        return indexed, []
    return list(last), _before(series, stamp(last[0].end)) if len(last) == LAST_ROWS else []


def _before(series: Series, since: int) -> list[Values]:
    first = next(series.occurrences(), None) if since > DAWN else None
    return [(stamp(first.start), since, None)] if first and stamp(first.start) < since else []


def _problem_rows(series: Series) -> Iterator[Values]:
    start = stamp(series.main.start) if series.main.start else DAWN
    for problem in series.problems:
        lasts = DUSK if problem.hides else max(series.horizon, start + series.main.length.total)
        yield start, min(lasts, problem.until), problem.text, problem.hides


def _part_rows(series: Series, part: Part, indexed: Sequence[Occurrence]) -> PartRows:
    component = part.component
    own = series.own(part)
    slot = series.slot_of(part.replaces) if part.replaces else None
    repeats = series.kind == "event" and series.recurring and (slot is None or part.onward)
    times = (stamp(own.start), stamp(own.end)) if own else (None, None)
    host, guests = people.organizer(component), people.attendees(component)
    answers = {each.address: each.answer for each in guests} | ({host.address: ""} if host else {})
    names = _searchable(*map(str, filter(None, [host, *guests])))
    described = (line.text for line in component.lines("DESCRIPTION", "CATEGORIES"))
    task = None
    if series.kind == "task":
        due = todos.due_of(own)
        placeholder = reminders.is_placeholder(part.summary, component.text("DESCRIPTION"))
        state = todos.is_closed(part), todos.is_done(part), placeholder
        task = stamp(due) if due else None, part.number("PRIORITY"), *state, todos.parent_uid(part)
    return PartRows(
        place=(repeats, slot, *times),
        label=label_of(series, part),
        words=(_searchable(part.summary, part.location, *described), names),
        people=answers,
        occurrences=[(stamp(each.start), stamp(each.end), each.slot or 0) for each in indexed],
        task=task,
    )


def _searchable(*texts: str) -> str:
    """Folded, and with each umlaut also spelled out, so that Mueller finds Müller."""
    text = "\n".join(texts)[:SEARCHED_CHARACTERS].replace("\0", "")
    if not text.isascii():
        text += "\n" + " ".join(spelled_out(word) for word in text.split() if not word.isascii())
    return as_typed(text)
