"""The vault's folders."""

from typing import TYPE_CHECKING

from davenport import Accounts, Asks, Change, Paging
from davenport_passwords import planning
from davenport_passwords.folders import Tree
from davenport_passwords.metadata import Folder, order
from davenport_passwords.plugin import provider
from davenport_passwords.results import Folders, ListedFolder, OneFolder
from davenport_passwords.tools.arguments import Line, folder_fields
from davenport_passwords.tools.locating import locate

if TYPE_CHECKING:
    from davenport_passwords.vault import Vault


@provider.read("passwords_list_folders", alone="list_folders")
async def list_folders(vaults: Accounts[Vault], paging: Paging, trashed: bool = False) -> Folders:
    """List the vault's folders, or those in the trash."""
    trees = await vaults.each(lambda vault: vault.tree(trashed=trashed))
    folders = (ListedFolder.of(f, tree.path(f)) for tree in trees for f in tree.folders.values())
    return Folders(paging.cut(folders, key=lambda f: order(f.path or f.label, f.id)))


@provider.read("passwords_get_folder", alone="get_folder")
async def get_folder(vaults: Accounts[Vault], id: str) -> OneFolder:
    """One vault folder, and how much it holds."""
    vault, stored = await locate(vaults, "folder", id, "model+folder-ids+password-ids")
    folder = Folder.of(stored.row)
    path = Tree(await vault.ancestry(folder.parent)).path(folder)
    return OneFolder(
        ListedFolder.of(folder, path), len(stored["folders"]), len(stored["passwords"])
    )


@provider.write("passwords_create_folder", alone="create_folder")
async def create_folder(
    vaults: Accounts[Vault],
    label: Line,
    parent: str | None = None,
    favorite: bool | None = None,
    hidden: bool | None = None,
) -> Change:
    """Add a vault folder."""
    given = await folder_fields(vaults.one, parent, label=label, favorite=favorite, hidden=hidden)
    return await planning.create(vaults.one, "folder", given)


@provider.write("passwords_update_folder", alone="update_folder", asks=Asks.CONFIRM)
async def update_folder(
    vaults: Accounts[Vault],
    id: str,
    label: Line | None = None,
    parent: str | None = None,
    favorite: bool | None = None,
    hidden: bool | None = None,
) -> Change:
    """Rename or move a vault folder; parent "/" is the top."""
    vault, folder = await locate(vaults, "folder", id)
    given = await folder_fields(vault, parent, label=label, favorite=favorite, hidden=hidden)
    return await planning.update(vault, folder, given)


@provider.write("passwords_delete_folder", alone="delete_folder", asks=Asks.CONFIRM)
async def delete_folder(vaults: Accounts[Vault], id: str) -> Change:
    """Move a vault folder and its contents to the trash."""
    return await planning.trash(*await locate(vaults, "folder", id))


@provider.write("passwords_restore_folder", alone="restore_folder")
async def restore_folder(vaults: Accounts[Vault], id: str) -> Change:
    """Take a vault folder and its contents out of the trash."""
    return await planning.restore(*await locate(vaults, "folder", id))
