"""A card that is being edited, line by line. A line that is not named here keeps its bytes."""

from itertools import count

from davenport_contacts.vcard.properties import LABEL, version_of
from davenport_dav.components import Component
from davenport_dav.lines import Line

# Lines that only say something about the others of their group.
_COMPANIONS = (LABEL, "X-ABADR", "X-APPLE-SUBLOCALITY", "X-APPLE-SUBADMINISTRATIVEAREA")


class Draft:
    def __init__(self, card: Component) -> None:
        self.card = card
        self.version = version_of(card)

    def add(self, line: Line, label: str = "") -> None:
        self.card = self.card.add(*self._labelled(line, label))

    def replace(self, old: Line, new: Line, label: str = "") -> None:
        self.card = self.card.replace(old, *self._labelled(new, label))

    def remove(self, *lines: Line) -> None:
        """Apple's label goes with the last line that it describes."""
        self.card = self.card.remove(*lines)
        described = {line.group for line in self.card.lines() if line.name not in _COMPANIONS}
        orphaned = {line.group for line in lines if line.group} - described
        self.card = self.card.remove(
            *(each for each in self.card.lines() if each.group in orphaned)
        )

    def unlabel(self, line: Line) -> None:
        labels = (each for each in self.card.lines(LABEL) if each.group == line.group != "")
        self.card = self.card.remove(*labels)

    def set(self, name: str, value: str) -> None:
        """Make an escaped value the property's only one. The first line keeps its parameters."""
        lines = self.card.lines(name)
        self.remove(*lines[1 if value else 0 :])
        if value and not lines:
            self.add(Line.new(name, value))
        elif value and lines[0].value != value:
            self.replace(lines[0], lines[0].with_value(value))

    def _labelled(self, line: Line, label: str) -> list[Line]:
        lines = [line]
        if label:
            taken = {each.group for each in self.card.lines()}
            free = (f"item{number}" for number in count(1) if f"item{number}" not in taken)
            line = line if line.group else line.with_group(next(free))
            lines = [line, Line.of_text("X-ABLabel", label, group=line.group)]
        return [each.for_vcard21() for each in lines] if self.version == "2.1" else lines
