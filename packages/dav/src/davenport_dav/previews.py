"""What the person who is asked to approve a write is shown of it."""

from collections.abc import Mapping

from davenport import Difference

Facts = Mapping[str, str]
"""An item as text, by field."""


def differences(before: Facts, after: Facts, prefix: str = "") -> list[Difference]:
    names = dict.fromkeys([*before, *after])
    rows = (Difference(prefix + name, before.get(name, ""), after.get(name, "")) for name in names)
    return [row for row in rows if row.before != row.after]
