"""Whom a server may mail because of a write.

Servers schedule by themselves (RFC 6638), each on other occasions, and no switch silences them
all. So any write to an entry that has or had other participants counts as sending.
"""

import asyncio
import re
from collections.abc import Iterable, Sequence
from email.utils import getaddresses
from typing import Any

from davenport import Accounts, InvalidInput, Step
from davenport_calendar.calendars import Calendars
from davenport_calendar.edit.fields import Guest
from davenport_calendar.ical import people
from davenport_calendar.ical.parts import KINDS
from davenport_dav.calendar_steps import DeleteCalendar, RestoreCalendar
from davenport_dav.components import Component, parse
from davenport_dav.steps import ItemStep

_ADDRESS = re.compile(r"[\w.!$'*+=-]+@[\w-]+(\.[\w-]+)*")


async def recipients(accounts: Accounts[Calendars], steps: Sequence[Step[Any]]) -> list[str]:
    found: set[str] = set()
    for key in {step.account for step in steps}:
        account = accounts.with_key(key)
        bodies = [body for step in steps if step.account == key for body in _bodies(step)]
        known = (await account.store.principal()).addresses
        found |= await asyncio.to_thread(_in_bodies, bodies, await account.addresses(), known)
    return sorted(found)


def guests(texts: Iterable[str]) -> list[Guest]:
    """From `ann@example.org` or `Ann <ann@example.org>`. Never from a name or an id."""
    found = []
    for text in texts:
        pairs = getaddresses([re.sub("(?i)mailto:", "", text)])
        if not pairs or not all(_ADDRESS.fullmatch(address) for _, address in pairs):
            raise InvalidInput("Each attendee must be a mail address, such as ann@example.org.")
        found += [Guest(address.lower(), name) for name, address in pairs]
    return found


def _bodies(step: Step[Any]) -> list[bytes]:
    if isinstance(step, ItemStep):
        return list(filter(None, [step.before, step.after]))
    return step.bodies if isinstance(step, DeleteCalendar | RestoreCalendar) else []


def _in_bodies(bodies: Iterable[bytes], mine: Sequence[str], known: Sequence[str]) -> set[str]:
    parts = (part for body in bodies for part in parse(body).walk(*KINDS))
    return {address for part in parts for address in _in_part(part, mine, known)}


def _in_part(part: Component, mine: Sequence[str], known: Sequence[str]) -> set[str]:
    """`known` are those of the person's addresses that the server would not mail."""
    hosts = set(map(people.address_of, part.lines("ORGANIZER")))
    invited = set(map(people.address_of, part.lines("ATTENDEE")))
    alarms = (line for alarm in part.components("VALARM") for line in alarm.lines("ATTENDEE"))
    reminded = set(map(people.address_of, alarms)).difference(mine)
    if hosts and hosts.isdisjoint(mine) and not invited.isdisjoint(mine):
        return hosts | reminded  # A guest's server answers the organizer, and nobody else.
    return (hosts | invited) - hosts.intersection(mine) - set(known) | reminded
