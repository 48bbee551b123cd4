"""Undo. The journal holds only ids and revisions; earlier content comes from the server."""

from dataclasses import replace
from typing import TYPE_CHECKING

from davenport import Change, Conflict, Entry
from davenport_passwords import planning
from davenport_passwords.stored import Stored
from davenport_passwords.tagging import Retag

if TYPE_CHECKING:
    from davenport_passwords.vault import Vault


async def reverse(vault: Vault, past: Entry) -> Change:
    if past.done is None:
        raise Conflict("It is not known whether that change happened. Look at the item instead.")
    step, kind = past.record["step"], past.record["kind"]
    item = await vault.get(kind, past.done.ids[0], "model+tag-ids+revisions")
    # Content is compared, since undoing a later change makes a new revision of the same content.
    left = await vault.revision(item, past.done.receipt["revision"])
    if not left or (left.fields, left["trashed"]) != (item.fields, item["trashed"]):
        raise Conflict(
            "It has changed since, and undoing would overwrite that. Change it directly."
        )

    if step == "update":
        tool, change = "update", await _revert(vault, item, past)
    elif step == "trash":
        tool, change = "restore", await planning.restore(vault, item)
    else:
        tool, change = "delete", await planning.trash(vault, item)
    return replace(change, acts_as=[f"passwords_{tool}{'_folder' if kind == 'folder' else ''}"])


async def _revert(vault: Vault, item: Stored, past: Entry) -> Change:
    earlier = await vault.revision(item, past.record["revision"])
    if not earlier:
        raise Conflict("The server no longer has the earlier revision.")
    assert past.done
    # The fields that the call named, whether or not it changed them: see `planning.update`.
    changes = {name: earlier[name] for name in past.record["fields"]}
    before, after = set(past.record["tags"]), set(past.done.receipt["tags"])
    listed = {tag.id for tag in await vault.tags()} if before != after else set()
    retag = Retag(add=sorted((before - after) & listed), remove=sorted((after - before) & listed))
    if not (changes or retag):
        raise Conflict("That change left nothing to undo.")
    return await planning.update(vault, item, changes, retag)
