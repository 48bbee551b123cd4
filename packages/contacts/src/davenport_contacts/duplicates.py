"""Which cards may be one person's, from the keys that they share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from davenport_contacts.search.keys import Key, Kind

CROWD = 5
"""An address or a number on more cards than this is an office's, and says nothing."""

_KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Cluster:
    items: Sequence[int]
    same: Sequence[Kind]

    @property
    def doubt(self) -> int:
        """Lower for more kinds of evidence, and then for a stronger kind."""
        return (len(_KINDS) - len(self.same)) * len(_KINDS) + _KINDS.index(self.same[0])


def clusters(shared: Mapping[Key, Sequence[int]]) -> list[Cluster]:
    """Cards are joined through UIDs, addresses and names.

    A phone number joins nothing further, or it would make one person of a household. Cards that
    share only that are a candidate of their own.
    """
    shared = _telling(shared)
    joined: dict[int, set[int]] = {}
    for (kind, _), items in shared.items():
        if kind != "phone":
            _join(joined, items)
    members = {min(each): each for each in {id(each): each for each in joined.values()}.values()}
    leader = {item: first for first, each in members.items() for item in each}

    evidence: defaultdict[int, set[Kind]] = defaultdict(set)
    households = set()
    for (kind, _), items in shared.items():
        leaders = [leader.get(item, item) for item in items]
        if len(set(leaders)) > 1:
            households.add(tuple(sorted(items)))
        for first in set(leaders):
            if leaders.count(first) > 1:
                evidence[first].add(kind)
    return [
        *(Cluster(sorted(members[first]), _ordered(kinds)) for first, kinds in evidence.items()),
        *(Cluster(items, ["phone"]) for items in households),
    ]


def likenesses(holders: Mapping[Key, Sequence[int]]) -> list[Cluster]:
    """Each card that holds some of a new card's keys, the likeliest first."""
    evidence: defaultdict[int, set[Kind]] = defaultdict(set)
    for (kind, _), items in _telling(holders).items():
        for item in items:
            evidence[item].add(kind)
    found = (Cluster([item], _ordered(kinds)) for item, kinds in evidence.items())
    return sorted(found, key=lambda cluster: cluster.doubt)


def _telling(shared: Mapping[Key, Sequence[int]]) -> dict[Key, Sequence[int]]:
    personal = ("uid", "name")
    return {
        key: items for key, items in shared.items() if key[0] in personal or len(items) <= CROWD
    }


def _join(joined: dict[int, set[int]], items: Sequence[int]) -> None:
    largest, *others = sorted(
        (joined.setdefault(item, {item}) for item in items), key=len, reverse=True
    )
    for other in others:
        if not other <= largest:
            largest |= other
            joined.update(dict.fromkeys(other, largest))


def _ordered(kinds: set[Kind]) -> list[Kind]:
    return [kind for kind in _KINDS if kind in kinds]
