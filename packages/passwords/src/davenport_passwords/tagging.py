"""Tags by name. An unknown id would cost an entry all its tags, so each is looked up first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from davenport import Difference, InvalidInput, NotFound, fold
from davenport_passwords.custom_fields import check_length
from davenport_passwords.metadata import NO_SUCH_TAG, Tag, as_id
from davenport_passwords.steps import Tagging
from davenport_passwords.stored import Stored

if TYPE_CHECKING:
    from davenport_passwords.vault import Vault

LABEL_CHARACTERS = 48


@dataclass(frozen=True)
class Retag:
    """Names or ids. A name that is added and does not exist becomes a new tag."""

    add: Sequence[str] = ()
    remove: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.add or self.remove)

    async def resolve(self, vault: Vault, entry: Stored | None) -> tuple[Tagging, Difference]:
        known = sorted(await vault.tags(), key=lambda tag: tag.id)
        before = entry.tags if entry else frozenset()
        ids, new = set(before), dict[str, str]()
        for name in self.remove:
            if not (named := {tag.id for tag in known if tag.is_called(name)}):
                raise NotFound(NO_SUCH_TAG)
            ids -= named
        for name in map(str.strip, self.add):
            if not (matches := [tag.id for tag in known if tag.is_called(name)]):
                new.setdefault(fold(name), _new_label(name))
            elif ids.isdisjoint(matches):
                ids.add(matches[0])
        unseen = await vault.trashed_tags_on(entry.id) if entry else frozenset()
        tagging = Tagging(frozenset(ids), tuple(new.values()), unseen)
        shown = Difference("tags", _labels(known, before), _labels(known, tagging.ids, tagging.new))
        return tagging, shown


def _new_label(name: str) -> str:
    if as_id(name):
        raise NotFound(NO_SUCH_TAG)
    if name in ("", "0"):
        raise InvalidInput('The Passwords app takes no tag that is blank or just "0".')
    check_length("A new tag", name, LABEL_CHARACTERS)
    return name


def _labels(known: Sequence[Tag], ids: frozenset[str], new: Sequence[str] = ()) -> str:
    return ", ".join(sorted([*(tag.label for tag in known if tag.id in ids), *new]))
