"""`python -m tests.mail.rules_run N` runs the rules, and dies at the Nth chance that it gets.

There is a chance before and after every write, to the state database or to the mail server.
"""

import os
import sys
from itertools import count

from davenport.cli import app
from davenport.storage.journal import Journal
from davenport.storage.record_table import RecordTable
from davenport_mail.imap.writer import Writer

KILLED = 9


def chance(chances=count(1)):  # noqa: B008
    if next(chances) == int(sys.argv[1]):
        os._exit(KILLED)


def die_before(kind, name):
    original = getattr(kind, name)

    def risky(*arguments, **options):
        chance()
        return original(*arguments, **options)

    setattr(kind, name, risky)


if __name__ == "__main__":
    # Each of these follows the one before, so dying before one is also dying after another.
    for kind, name in (
        (RecordTable, "store"),
        (Journal, "begin"),
        (Writer, "store"),
        (Writer, "append"),
        (Journal, "landed"),
    ):
        die_before(kind, name)
    app(["rules", "run"])
