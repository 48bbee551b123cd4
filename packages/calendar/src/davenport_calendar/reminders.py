"""iCloud's Reminders left CalDAV with iOS 13. An upgraded list shows only two placeholders."""

from davenport_dav.collections import Collection

OUT_OF_REACH = (
    "iCloud keeps upgraded Reminders lists out of CalDAV's reach, so their tasks can be neither "
    "read nor written here."
)

_PLACEHOLDERS = (
    "The creator of this list has upgraded these reminders.",
    "Where are my reminders?",
)
# The support article that the placeholders link to, in every language.
_ARTICLE = "HT210220"


def is_placeholder(summary: str, description: str) -> bool:
    return summary in _PLACEHOLDERS or _ARTICLE in description


def is_upgraded(calendar: Collection) -> bool:
    """iCloud adds a warning sign to such a list's name."""
    return calendar.components == ("VTODO",) and calendar.name.rstrip("\ufe0f").endswith(" \u26a0")
