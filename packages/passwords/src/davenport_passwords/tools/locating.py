"""Finds the account that an entry or a folder belongs to."""

from typing import TYPE_CHECKING

from davenport import Accounts
from davenport_passwords.metadata import as_id
from davenport_passwords.stored import Kind, Stored

if TYPE_CHECKING:
    from davenport_passwords.vault import Vault


async def locate(
    vaults: Accounts[Vault], kind: Kind, name: str, details: str = "model+tag-ids"
) -> tuple[Vault, Stored]:
    """A folder may also be given by name or path, if it is clear which account is meant."""
    by_name = kind == "folder" and not as_id(name)
    item_id = await vaults.one.folder_id(name) if by_name else name

    async def fetch(vault: Vault) -> tuple[Vault, Stored]:
        return vault, await vault.get(kind, item_id, details)

    return await vaults.find(fetch)
