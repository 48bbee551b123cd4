"""`person`: decides who is meant, then asks each provider what it has on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Annotated

from annotated_types import MaxLen

from davenport.builtin.declaration import core
from davenport.context import Context
from davenport.registry.results import Merged
from davenport.topics import IDENTIFY, PERSON, Identity
from davenport.untrusted import Own

_CANDIDATES = 10


@dataclass(frozen=True)
class Candidate:
    name: str
    addresses: Sequence[str]
    contact_id: str
    organization: str


@dataclass(frozen=True)
class Who:
    name: str = ""
    addresses: Sequence[str] = ()
    candidates: Sequence[Candidate] = ()
    namesakes: Sequence[Candidate] = ()
    """They write under the same name, from addresses that are not on the card."""
    next: str = ""


@core.read("person", essential=True)
async def person(
    context: Context,
    query: Annotated[str, MaxLen(320), "A name, address, phone number or contact id"],
) -> Merged:
    """Who someone is: their card, recent mail both ways, and the last and next meetings."""
    people = _distinct(list(chain.from_iterable(await context.ask(IDENTIFY, query.strip()))))
    exact = [someone for someone in people if someone.exact]
    likeliest = [someone for someone in exact if someone.contact_id] or exact or people
    if not likeliest:
        return Merged([Who(next=Own("Nobody fits that. Try a part of the name, or `search`."))])
    if len(likeliest) > 1:
        advice = Own("Several people fit. Call again with one's contact_id or address.")
        return Merged([Who(candidates=_candidates(likeliest), next=advice)])
    (chosen,) = likeliest
    namesakes = _candidates([someone for someone in exact if someone is not chosen])
    who = Who(chosen.name, chosen.addresses, namesakes=namesakes)
    return Merged([who, *await context.ask(PERSON, chosen)])


def _distinct(identities: Sequence[Identity]) -> list[Identity]:
    """Cards first. Two are one person if they share an address, unless they are unlike cards."""
    people: list[Identity] = []
    for new in sorted(identities, key=lambda identity: not identity.contact_id):
        addresses = [address.lower() for address in new.addresses]
        for index, known in enumerate(people):
            # A couple may share an address, but they have a card each.
            if set(addresses) & set(known.addresses) and (
                not new.contact_id or new.name == known.name
            ):
                joined = list(dict.fromkeys([*known.addresses, *addresses]))
                people[index] = replace(known, addresses=joined, exact=known.exact or new.exact)
                break
        else:
            people.append(replace(new, addresses=addresses))
    return people


def _candidates(people: Sequence[Identity]) -> list[Candidate]:
    return [
        Candidate(someone.name, someone.addresses, someone.contact_id, someone.organization)
        for someone in people[:_CANDIDATES]
    ]
