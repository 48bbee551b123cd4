"""Single numbers that all processes share, such as when the server was last checked."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from davenport import Database


def read(db: Database, name: str) -> int:
    row = db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
    return int(row[0]) if row else 0


def write(db: Database, name: str, value: int) -> None:
    db.execute("REPLACE INTO notes VALUES (?, ?)", (name, value))
