"""What contacts and calendar share: the content-line editor, and a checked mirror of a DAV server.

    lines, components   read and edit vCard and iCalendar, byte for byte
    store               the reader: collections, checked queries, single items
    naming, spelling    what a call means by a name, and how people type words
    connection          makes an account's store and its writer
    steps, reversal     writes to items, and their undo; calendar_steps for whole calendars

Only the settings are imported here, because this module is loaded at start-up.
"""

from davenport_dav.settings import DavSettings

__all__ = ["DavSettings"]
