"""The state database's tables. Changing them takes a migration in migrations/versions."""

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

REVISION = "0001"

metadata = MetaData()

records = Table(
    "records",
    metadata,
    Column("person", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("created", Double, nullable=False),
    Column("expires", Double, index=True),
    Column("value", LargeBinary, nullable=False),
)

changes = Table(
    "changes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("person", Text, nullable=False),
    Column("time", Double, nullable=False, index=True),
    Column("tool", Text, nullable=False),
    Column("undoable", Boolean, nullable=False),
    Column("undoes", Text),
    Column("summary", LargeBinary, nullable=False),
    Index("ix_changes_person", "person", "time"),
)

steps = Table(
    "steps",
    metadata,
    Column("change", Text, ForeignKey("changes.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("account", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("scope", LargeBinary, nullable=False),
    Column("record", LargeBinary, nullable=False),
    Column("receipt", LargeBinary),
)


def place(column: Column[bytes], *row: object) -> str:
    """What a value is sealed for: its column and its row's primary key. It opens nowhere else.

    Every binary column holds a sealed value, so the key can be rotated without knowing what.
    """
    return "/".join(map(str, (column.table.name, column.name, *row)))
