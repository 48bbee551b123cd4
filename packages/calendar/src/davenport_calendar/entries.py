"""An entry as the server has it now, and the occurrence that an id names in it."""

from dataclasses import dataclass
from typing import Self

from davenport import NotFound
from davenport_calendar.ical.parts import Part
from davenport_calendar.ical.series import Occurrence, Series, read_series
from davenport_calendar.refs import Ref
from davenport_dav.components import Component, parse
from davenport_dav.store import Item


@dataclass(frozen=True, slots=True)
class Fetched:
    ref: Ref
    item: Item
    root: Component
    series: Series
    occurrence: Occurrence | None
    """The one that the id names; or else as the main part has it, if that has a date."""
    alone: bool
    """The item holds no other entry."""

    @classmethod
    def read(cls, ref: Ref, item: Item) -> Self:
        root = parse(item.data)
        entries = read_series(root)
        if ref.nth >= len(entries):
            raise NotFound("That item holds no event, task or note.")
        series = entries[ref.nth]
        return cls(ref, item, root, series, _occurrence(series, ref.slot), len(entries) == 1)

    @property
    def part(self) -> Part:
        return self.occurrence.part if self.occurrence else self.series.main


def _occurrence(series: Series, slot: int | None) -> Occurrence | None:
    if slot is None:
        return series.own(series.main)
    if found := series.at(slot):
        return found
    raise NotFound("The series no longer has that occurrence. List the events again.")
