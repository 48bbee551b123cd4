"""ORGANIZER and ATTENDEE lines (RFC 5545 3.8.4)."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from davenport_dav.components import Component
from davenport_dav.lines import Line

UNANSWERED = "needs-action"
DECLINED = "declined"


@dataclass(frozen=True, slots=True)
class Participant:
    address: str
    name: str
    answer: str
    optional: bool

    def __str__(self) -> str:
        return f"{self.name} <{self.address}>" if self.name else self.address


def address_of(line: Line) -> str:
    """The mail address in lower case. iCloud names its users by path, with an EMAIL parameter."""
    value = line.value.strip()
    if value[:7].lower() == "mailto:":
        return unquote(value[7:]).strip().lower()
    # A server goes by the value where that is an address, whatever EMAIL claims.
    by_path = "/" in value or ":" in value
    return ((by_path and line.param("EMAIL")) or value).strip().lower()


def participant(line: Line) -> Participant:
    address, name = address_of(line), (line.param("CN") or "").strip()
    return Participant(
        address=address,
        name="" if name.lower() == address else name,
        answer=(line.param("PARTSTAT") or UNANSWERED).lower(),
        optional=(line.param("ROLE") or "").upper() in ("OPT-PARTICIPANT", "NON-PARTICIPANT"),
    )


def organizer(component: Component) -> Participant | None:
    return participant(line) if (line := component.line("ORGANIZER")) else None


def attendees(component: Component) -> list[Participant]:
    return [participant(line) for line in component.lines("ATTENDEE")]


def is_guest(component: Component, addresses: Sequence[str]) -> bool:
    """Whether someone other than the person organizes it."""
    return (host := organizer(component)) is not None and host.address not in addresses
