"""Describes each write, and refuses those that the server would accept and then get wrong.

A Change's `action` is journalled, so it names fields and never their content.
"""

from typing import TYPE_CHECKING

from davenport import Asks, Change, Conflict, Difference, Forbidden, InvalidInput, NotFound, counted
from davenport_passwords.folders import NO_SUCH_FOLDER
from davenport_passwords.metadata import ROOT, Folder, without_password
from davenport_passwords.steps import Create, Restore, Trash, Update
from davenport_passwords.stored import CONTENT, NOUN, PLACE, WRITTEN, Fields, Kind, Stored
from davenport_passwords.tagging import Retag

if TYPE_CHECKING:
    from davenport_passwords.vault import Vault

_SHOWN = ("label", "username", "url", "favorite", "hidden")
_BLANK: Fields = {
    **dict.fromkeys(CONTENT, ""),
    **dict.fromkeys(PLACE.values(), ROOT),
    **dict.fromkeys(("favorite", "hidden"), False),
}
_NO_RETAG = Retag()


async def create(vault: Vault, kind: Kind, given: Fields, retag: Retag = _NO_RETAG) -> Change:
    fields = {name: given.get(name, _BLANK[name]) for name in WRITTEN[kind]}
    _check_not_empty(fields)
    await _destination(vault, fields[PLACE[kind]], hidden=fields["hidden"])
    tagging = (await retag.resolve(vault, None))[0] if retag else None
    return Change(f"Create 1 {NOUN[kind]}", [Create(vault.key, kind, fields, tagging)])


async def update(vault: Vault, item: Stored, changes: Fields, retag: Retag = _NO_RETAG) -> Change:
    """Every field that is given counts as changed. Saying which are not would confirm a guess."""
    if not (changes or retag):
        hint = " To empty one, name it in clear." if item.kind == "password" else ""
        raise InvalidInput(f"Name at least one field to change.{hint}")
    _check_not_root(item)
    _check_not_empty(changes)
    _check_share(item, changes)
    place = PLACE[item.kind]
    differences = [
        _difference(name, item[name], changes[name]) for name in changes if name != place
    ]
    if changes.keys() & {place, "hidden"}:
        differences += await _move(vault, item, {**item.fields, **changes})

    hidden = changes.get("hidden", item["hidden"])
    tagging = None
    if retag or (item.kind == "password" and item["hidden"] and not hidden):
        tagging, tags = await retag.resolve(vault, item)
        differences += [tags] if retag else []

    names = ", ".join([*changes, *(["tags"] if retag else [])])
    hides_contents = item.kind == "folder" and hidden and not item["hidden"]
    return Change(
        f"Change 1 {NOUN[item.kind]} ({names})",
        [Update(vault.key, item, changes, tagging)],
        differences=[Difference(NOUN[item.kind], item.title, item.title), *differences],
        asks=Asks.PERSON if hides_contents else Asks.NOBODY,
        caveat=await _caveat(vault, item, changes),
        undoable=not hides_contents,
    )


async def trash(vault: Vault, item: Stored) -> Change:
    _check_not_root(item)
    if item["trashed"] or _trashed_among(await vault.ancestry(item.place)):
        raise Conflict("It is already in the trash. Davenport never deletes anything for good.")
    action = f"Move 1 {NOUN[item.kind]} to the trash"
    if item.kind == "folder":
        inside = (await vault.tree()).below(item.id)
        entries = sum(entry.folder in inside for entry in (await vault.entries()).entries)
        folders = counted(len(inside) - 1, "subfolder")
        action += f", with {counted(entries, 'entry', 'entries')} and {folders}"
    return Change(
        action, [Trash(vault.key, item)], differences=[Difference(NOUN[item.kind], item.title)]
    )


async def restore(vault: Vault, item: Stored) -> Change:
    # In a cycle, which other clients can make, a folder is above itself.
    _check_not_in_trashed_folder([f for f in await vault.ancestry(item.place) if f.id != item.id])
    if not item["trashed"]:
        raise Conflict("It is not in the trash, so there is nothing to restore.")
    return Change(
        f"Restore 1 {NOUN[item.kind]} from the trash",
        [Restore(vault.key, item)],
        differences=[Difference(NOUN[item.kind], after=item.title)],
    )


def _check_not_root(item: Stored) -> None:
    if item.id == ROOT:
        raise Forbidden("The root folder cannot be changed or deleted.")


def _check_not_empty(fields: Fields) -> None:
    if fields.get("label", "x").strip() in ("", "0") or fields.get("password") in ("", "0"):
        raise InvalidInput(
            'The Passwords app takes no label or password that is blank or just "0".'
        )


def _check_share(item: Stored, changes: Fields) -> None:
    if not item.row.get("editable", True) and changes.keys() & CONTENT:
        raise Forbidden(
            "This entry was shared with the person read-only, so only its owner can change its "
            "content. Its folder, tags and favorite can be changed."
        )
    if item.is_shared and changes.get("hidden"):
        raise Forbidden("A shared entry cannot be hidden.")


def _trashed_among(ancestry: list[Folder]) -> Folder | None:
    return next((folder for folder in reversed(ancestry) if folder.trashed), None)


def _check_not_in_trashed_folder(ancestry: list[Folder]) -> None:
    if folder := _trashed_among(ancestry):
        raise Conflict(
            f"The folder {folder.id} is in the trash, with all that it holds. Restore it first, "
            "with passwords_restore_folder."
        )


async def _destination(vault: Vault, folder_id: str, *, hidden: bool) -> list[Folder]:
    """For an unknown or hidden folder the server would silently take the root."""
    ancestry = await vault.ancestry(folder_id)
    if folder_id != ROOT and not ancestry:
        raise NotFound(NO_SUCH_FOLDER)
    if ancestry and ancestry[0].hidden and not hidden:
        raise InvalidInput("A hidden folder holds only hidden items. Name another folder.")
    _check_not_in_trashed_folder(ancestry)
    return ancestry


async def _move(vault: Vault, item: Stored, after: Fields) -> list[Difference]:
    place = PLACE[item.kind]
    target = await _destination(vault, after[place], hidden=after["hidden"])
    if after[place] == item.place:
        return []
    if item.id in (folder.id for folder in target):
        raise InvalidInput("A folder cannot be moved into itself or into one of its subfolders.")
    # What is moved out of a trashed folder stays unlisted for good.
    _check_not_in_trashed_folder(source := await vault.ancestry(item.place))
    paths = ("/" + "/".join(f.label for f in reversed(chain)) for chain in (source, target))
    return [Difference(place, *paths)]


def _difference(name: str, before: object, after: object) -> Difference:
    if name not in _SHOWN:
        return Difference(name, "(not shown)", "(changed)" if after else "(emptied)")
    return Difference(name, without_password(str(before)), without_password(str(after)))


async def _caveat(vault: Vault, item: Stored, changes: Fields) -> str:
    if changes.get("hidden") and not item["hidden"]:
        if item.kind == "folder":
            return (
                "Everything in it is hidden too, and is then in no list or search. "
                "This cannot be undone."
            )
        return "It is then in no list or search, and is found only by its id."
    if item.is_shared and changes.keys() & CONTENT:
        unencrypted = ", and shared entries are not end-to-end encrypted"
        reach = "It is shared: the change reaches other people"
        return f"{reach}{unencrypted if await vault.is_encrypted() else ''}."
    return ""
