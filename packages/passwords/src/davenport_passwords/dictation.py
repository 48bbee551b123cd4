"""Rations the passwords that an assistant chooses, since each is a guess that the audit checks."""

from davenport import Records, TooLarge
from davenport_passwords.stored import Fields

PER_DAY = 50


class Dictated(str):
    """A password that came in a call's arguments."""


async def count(slots: Records, fields: Fields) -> None:
    """Before the fields are written. A slot is claimed once among all calls and processes."""
    if not isinstance(fields.get("password"), Dictated):
        return
    taken = await slots.all()
    for slot in map(str, range(PER_DAY)):
        if slot not in taken and await slots.claim(slot, seconds=86_400):
            return
    raise TooLarge(
        f"At most {PER_DAY} given passwords are stored a day, so that none can be found by "
        "guessing. Use generate, or the Passwords app's import."
    )
