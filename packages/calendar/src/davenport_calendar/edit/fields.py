"""Changes to one part's texts, alarms and attendees."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from davenport_calendar.ical.alarms import with_alarms
from davenport_calendar.ical.parts import Part
from davenport_calendar.ical.people import address_of
from davenport_dav.components import Component
from davenport_dav.lines import Line

# Other renderings of a text, which programs prefer to it and which would go on showing the old.
_TWINS = {"LOCATION": ("X-APPLE-STRUCTURED-LOCATION", "GEO"), "DESCRIPTION": ("X-ALT-DESC",)}


@dataclass(frozen=True, slots=True)
class Guest:
    address: str
    name: str = ""


@dataclass(frozen=True, slots=True)
class Fields:
    """None leaves a field as it is, and an empty value removes it."""

    summary: str | None = None
    location: str | None = None
    description: str | None = None
    append: str = ""
    alarms: Sequence[int] | None = None
    free: bool | None = None
    attendees: Sequence[Guest] | None = None
    add: Sequence[Guest] = ()
    remove: Sequence[Guest] = ()

    @property
    def invites(self) -> bool:
        return bool(self.attendees or self.add)

    @property
    def changes_attendees(self) -> bool:
        return self.attendees is not None or bool(self.add or self.remove)

    def apply(self, part: Part) -> Component:
        component = part.component if self.alarms is None else with_alarms(part, self.alarms)
        component = _with_text(component, "SUMMARY", self.summary)
        component = _with_text(component, "LOCATION", self.location)
        component = _with_text(component, "DESCRIPTION", self.description)
        if self.append:
            texts = [line.text for line in component.lines("DESCRIPTION")]
            component = _with_text(
                component, "DESCRIPTION", "\n".join([*filter(None, texts), self.append])
            )
        if self.free is not None and self.free != part.transparent:
            component = component.set_text("TRANSP", "TRANSPARENT" if self.free else "OPAQUE")
        return self._with_attendees(component) if self.changes_attendees else component

    def _with_attendees(self, component: Component) -> Component:
        lines = component.lines("ATTENDEE")
        present = {address_of(line) for line in lines}
        wanted = {each.address: each for each in [*(self.attendees or ()), *self.add]}
        gone = {each.address for each in self.remove}
        if self.attendees is not None:
            # Many programs list the organizer as an attendee too.
            hosts = set(map(address_of, component.lines("ORGANIZER")))
            gone |= present - wanted.keys() - hosts
        new = (attendee_line(each) for each in wanted.values() if each.address not in present)
        return component.remove(*(line for line in lines if address_of(line) in gone)).add(*new)


def mailto(address: str) -> str:
    return "mailto:" + quote(address, safe="@+'=!$*")


def attendee_line(guest: Guest) -> Line:
    named = {"CN": guest.name} if guest.name else {}
    asked = {"ROLE": "REQ-PARTICIPANT", "PARTSTAT": "NEEDS-ACTION", "RSVP": "TRUE"}
    return Line.new("ATTENDEE", mailto(guest.address), named | asked)


def with_organizer(part: Part, address: str) -> Component:
    component = part.component
    return (
        component
        if component.line("ORGANIZER")
        else component.add(Line.new("ORGANIZER", mailto(address)))
    )


def with_answer(part: Part, addresses: Sequence[str], answer: str) -> Component:
    component = part.component
    for line in component.lines("ATTENDEE"):
        if address_of(line) in addresses and (line.param("PARTSTAT") or "").lower() != answer:
            component = component.replace(line, line.with_param("PARTSTAT", answer.upper()))
    return component


def _with_text(component: Component, name: str, text: str | None) -> Component:
    lines = component.lines(name)
    if text is None or [line.text for line in lines] == [text]:
        return component
    component = component.without(*_TWINS.get(name, ())) if name in _TWINS else component
    if not text:
        return component.set(name)
    line = lines[0].with_param("ALTREP").with_text(text) if lines else Line.of_text(name, text)
    return component.set(name, line)
