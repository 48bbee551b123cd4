"""The four writes that core applies. What they give the journal is only ids and revisions."""

import time
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from davenport import DavenportError, Done, Json, OutcomeUnknown, Step
from davenport_passwords import dictation
from davenport_passwords.stored import Fields, Kind, Stored

if TYPE_CHECKING:
    from davenport_passwords.writer import Writer

_NO_TAGS = [""]  # An empty list would leave the tags as they are.
_TAG_COLOR = "#0082c9"


@dataclass(frozen=True)
class Tagging:
    """The tags that an entry is to have."""

    ids: frozenset[str] = frozenset()
    new: tuple[str, ...] = ()
    """Labels of tags to create."""
    unseen: frozenset[str] = frozenset()
    """Tags in the trash whose links are to survive."""

    async def realize(self, writer: Writer) -> frozenset[str]:
        """Create the new tags, and return the ids of all that the entry will show."""
        made = [await writer.create("tag", {"label": n, "color": _TAG_COLOR}) for n in self.new]
        return self.ids | {tag["id"] for tag in made}

    def holds_for(self, entry: Stored) -> bool:
        return self.ids <= entry.tags and len(entry.tags) == len(self.ids) + len(self.new)


def _done(item: Fields, tags: Iterable[str] = ()) -> Done:
    return Done([item["id"]], {"revision": item["revision"], "tags": sorted(tags)})


@dataclass(frozen=True)
class Create(Step["Writer"]):
    key: str
    kind: Kind
    fields: Fields = field(repr=False)
    tagging: Tagging | None = None
    edited: int = field(default_factory=lambda: int(time.time()))
    """By this it can be found again if the answer is lost."""

    @property
    def account(self) -> str:
        return self.key

    @property
    def items(self) -> Mapping[str, str]:
        return {}

    @property
    def record(self) -> Json:
        return {"step": "create", "kind": self.kind}

    async def apply(self, writer: Writer) -> Done:
        await dictation.count(writer.vault.dictations, self.fields)
        fields = {**self.fields, "edited": self.edited}
        if self.tagging:
            fields["tags"] = sorted(await self.tagging.realize(writer))
        return _done(await writer.create(self.kind, fields))

    async def look_up(self, writer: Writer) -> Done | None:
        found = [
            item
            for item in await writer.vault.edited_at(self.kind, self.edited)
            if item.fields == self.fields and (self.tagging or Tagging()).holds_for(item)
        ]
        return _done(found[0].row) if len(found) == 1 else None


@dataclass(frozen=True)
class _OnItem(Step["Writer"]):
    key: str
    item: Stored

    @property
    def account(self) -> str:
        return self.key

    @property
    def items(self) -> Mapping[str, str]:
        return {self.item.id: self.item.revision}

    @property
    def record(self) -> Json:
        step = type(self).__name__.lower()
        return {"step": step, "kind": self.item.kind, "revision": self.item.revision}

    async def look_up(self, writer: Writer) -> Done | None:
        now = await writer.vault.get(self.item.kind, self.item.id)
        landed = now.revision != self.item.revision and self._landed(now)
        return _done(now.row, now.tags) if landed else None

    @abstractmethod
    def _landed(self, now: Stored) -> bool: ...


@dataclass(frozen=True)
class Update(_OnItem):
    changes: Fields = field(repr=False)
    tagging: Tagging | None = None
    """None leaves the tags alone."""

    @property
    def record(self) -> Json:
        return {**super().record, "fields": list(self.changes), "tags": sorted(self.item.tags)}

    async def apply(self, writer: Writer) -> Done:
        await dictation.count(writer.vault.dictations, self.changes)
        item = self.item
        if not self.tagging:
            return _done(await self._send(writer, self.changes, item.revision), item.tags)
        tags = await self.tagging.realize(writer)
        changes = {**self.changes, "tags": sorted(tags | self.tagging.unseen) or _NO_TAGS}
        unhides = item["hidden"] and changes.get("hidden") is False
        if not (unhides and (item.tags or self.tagging.unseen)):
            return _done(await self._send(writer, changes, item.revision), tags)
        # The server fails to unhide an entry that has tags, so they come off first.
        bare = await self._send(writer, {"tags": _NO_TAGS}, item.revision)
        try:
            return _done(await self._send(writer, changes, bare["revision"]), tags)
        except DavenportError as error:
            raise OutcomeUnknown(f"The entry's tags were taken off to unhide it. {error}") from None

    async def _send(self, writer: Writer, changes: Fields, revision: str) -> Fields:
        item = self.item
        kept = {"id": item.id, "revision": revision, "edited": item["edited"]}
        return await writer.update(
            item.kind, {**item.fields, **kept, **changes}, shared=item.is_shared
        )

    def _landed(self, now: Stored) -> bool:
        tagged = not self.tagging or self.tagging.holds_for(now)
        return tagged and now.fields == {**self.item.fields, **self.changes}


class Trash(_OnItem):
    async def apply(self, writer: Writer) -> Done:
        return _done(await writer.trash(self.item.kind, self.item.id))

    def _landed(self, now: Stored) -> bool:
        return bool(now["trashed"])


class Restore(_OnItem):
    async def apply(self, writer: Writer) -> Done:
        return _done(await writer.restore(self.item.kind, self.item.id))

    def _landed(self, now: Stored) -> bool:
        return not now["trashed"]
