"""Which folders a query may see. Every query of messages takes a Scope, and so the allow-list."""

from collections.abc import Sequence
from dataclasses import dataclass

from davenport_mail.folders import Folder


@dataclass(frozen=True)
class Scope:
    """The allowed folders that one query covers, best first."""

    folders: Sequence[Folder]
    left_out: Sequence[str] = ()
    """The roles of folders that were passed over because nobody named them."""
    labels: bool = False
    """One message may show in several of the folders."""
    live: bool = True
    """False if the server could not be reached, so that the mirror is all there is."""

    @property
    def rows(self) -> str:
        return ",".join(str(folder.row) for folder in self.folders)

    @property
    def has_copies(self) -> bool:
        return self.labels and len(self.folders) > 1

    @property
    def sql_with_copies(self) -> str:
        # The `+` keeps the planner on the index by date, which serves all folders at once.
        return f"+m.folder IN ({self.rows}) AND NOT m.deleted"

    @property
    def sql(self) -> str:
        """The condition on `messages m` that every query must have."""
        if not self.has_copies:
            return self.sql_with_copies
        ranks = " ".join(f"WHEN {folder.row} THEN {n}" for n, folder in enumerate(self.folders))
        return (
            f"{self.sql_with_copies} AND NOT EXISTS (SELECT 1 FROM messages copy"
            " WHERE copy.date = m.date AND copy.identity = m.identity AND copy.row != m.row"
            " AND NOT copy.deleted"
            f" AND (CASE copy.folder {ranks} END, copy.uid) < (CASE m.folder {ranks} END, m.uid))"
        )
