"""Which entries are breached, reused or old.

Only breaches are taken from the server. Its DUPLICATE stays on an entry whose twin has changed,
and it knows one problem per entry, so reuse is found by comparing the passwords themselves.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from davenport_passwords.metadata import Metadata
from davenport_passwords.stored import Fields


@dataclass(frozen=True)
class Sample:
    entry: Metadata
    status: str
    password: str = field(repr=False)

    @classmethod
    def of(cls, row: Fields) -> Self:
        return cls(Metadata.of(row), row["statusCode"], row["password"])


@dataclass(frozen=True)
class Checked:
    entry: Metadata
    breached: bool | None
    """None where the server keeps no hash to look up."""
    group: str
    """The first id among the entries that have this password, if there are several."""
    old: bool

    @property
    def problems(self) -> list[str]:
        found = {"breached": self.breached, "reused": self.group, "old": self.old}
        return [problem for problem, present in found.items() if present]


def check(samples: Sequence[Sample], old_before: int) -> list[Checked]:
    users: defaultdict[str, list[str]] = defaultdict(list)
    for sample in samples:
        users[sample.password].append(sample.entry.id)
    groups = {password: min(ids) for password, ids in users.items() if len(ids) > 1}
    return [
        Checked(
            entry=sample.entry,
            breached=None if sample.status == "NOT_CHECKED" else sample.status == "BREACHED",
            group=groups.get(sample.password, ""),
            old=sample.status == "OUTDATED" or sample.entry.edited < old_before,
        )
        for sample in samples
    ]
