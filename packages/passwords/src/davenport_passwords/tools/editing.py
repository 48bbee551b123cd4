"""Creating, changing, trashing and restoring entries, and undoing any write to a vault."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from davenport import Accounts, Asks, Change, Entry, InvalidInput, Spread
from davenport_passwords import planning, reversal
from davenport_passwords.custom_fields import check_length
from davenport_passwords.metadata import ROOT
from davenport_passwords.plugin import provider
from davenport_passwords.tagging import Retag
from davenport_passwords.tools.arguments import NOTES_CHARACTERS, EntryFields, Line, TagNames
from davenport_passwords.tools.locating import locate

if TYPE_CHECKING:
    from davenport_passwords.vault import Vault


@provider.write("passwords_create", alone="create_password")
async def create_password(
    vaults: Accounts[Vault],
    label: Line,
    fields: Annotated[EntryFields, Spread],
    tags: TagNames = (),
) -> Change:
    """Add a vault entry. Prefer generate to password: it makes one that you never see. Folder and
    tags go by name. A hidden entry is never listed."""
    if not (fields.password or fields.generate):
        raise InvalidInput("Give password, or generate: true.")
    given = {"label": label, **await fields.given(vaults.one)}
    return await planning.create(vaults.one, "password", given, Retag(add=tags))


@provider.write("passwords_update", alone="update_password", asks=Asks.CONFIRM)
async def update_password(
    vaults: Accounts[Vault],
    id: str,
    label: Line | None = None,
    *,
    fields: Annotated[EntryFields, Spread],
    append_note: str = "",
    add_tags: TagNames = (),
    remove_tags: TagNames = (),
    clear: Sequence[Literal["username", "url", "notes", "customFields", "folder"]] = (),
) -> Change:
    """Change the given fields of a vault entry. customFields replaces them all."""
    vault, entry = await locate(vaults, "password", id)
    changes = ({"label": label} if label else {}) | await fields.given(vault)
    changes |= {name: ROOT if name == "folder" else "" for name in clear}
    if append_note:
        changes["notes"] = "\n".join(
            filter(None, [changes.get("notes", entry["notes"]), append_note])
        )
        check_length("With append_note, notes", changes["notes"], NOTES_CHARACTERS)
    return await planning.update(vault, entry, changes, Retag(add_tags, remove_tags))


@provider.write("passwords_delete", alone="delete_password", asks=Asks.CONFIRM)
async def delete_password(vaults: Accounts[Vault], id: str) -> Change:
    """Move a vault entry to the trash; never deletes for good."""
    return await planning.trash(*await locate(vaults, "password", id))


@provider.write("passwords_restore", alone="restore_password")
async def restore_password(vaults: Accounts[Vault], id: str) -> Change:
    """Take a vault entry out of the trash."""
    return await planning.restore(*await locate(vaults, "password", id))


@provider.undo
async def undo(vaults: Accounts[Vault], entries: Sequence[Entry]) -> Change:
    (past,) = entries
    return await reversal.reverse(vaults.with_key(past.account), past)
