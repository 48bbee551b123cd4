"""Deletes a person's rows from the state database, without opening any."""

from collections.abc import Collection

import sqlalchemy as sa

from davenport.storage.tables import changes, records, steps


def purge(db: sa.Connection, person: str, accounts: Collection[str] | None) -> None:
    """Those of these account keys, or with None all of them."""
    their_records, their_changes = records.c.person == person, changes.c.person == person
    if accounts is not None:
        kinds = (records.c.kind.startswith(f"{account}:") for account in accounts)
        their_records &= sa.or_(sa.false(), *kinds)
        touched = sa.select(steps.c.change).where(steps.c.account.in_(accounts))
        their_changes &= changes.c.id.in_(touched)
    db.execute(records.delete().where(their_records))
    db.execute(changes.delete().where(their_changes))
