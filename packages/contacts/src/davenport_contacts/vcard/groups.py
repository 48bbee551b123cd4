"""Group cards, in vCard 4's convention and in Apple's for vCard 3."""

from dataclasses import dataclass

from davenport_dav.components import Component

_URN = "urn:uuid:"


@dataclass(frozen=True)
class Convention:
    kind: str
    member: str
    version: str


STANDARD = Convention("KIND", "MEMBER", "4.0")
APPLE = Convention("X-ADDRESSBOOKSERVER-KIND", "X-ADDRESSBOOKSERVER-MEMBER", "3.0")
CONVENTIONS = (STANDARD, APPLE)


def conventions_of(card: Component) -> list[Convention]:
    """Those by which the card is a group: none for a person, and both for some servers."""
    return [each for each in CONVENTIONS if card.value(each.kind).lower() == "group"]


def members_of(card: Component) -> list[str]:
    """Each member's reference as it is written, once."""
    references = (line.text.strip() for line in card.lines(STANDARD.member, APPLE.member))
    return list({plain_uid(each): each for each in references if each}.values())


def plain_uid(reference: str) -> str:
    """The form in which a UID and a reference to it are equal."""
    return reference.strip().lower().removeprefix(_URN)


def reference_to(uid: str) -> str:
    return uid if uid.lower().startswith(_URN) else _URN + uid
