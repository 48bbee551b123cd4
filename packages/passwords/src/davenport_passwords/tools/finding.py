"""Lists and searches. They give metadata, and never a secret."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

from davenport import Accounts, InvalidInput, Page, Paging, fold, topics
from davenport_passwords.declaration import provider
from davenport_passwords.metadata import Metadata
from davenport_passwords.results import Listed, Passwords

if TYPE_CHECKING:
    from davenport_passwords.vault import Found, Vault


def _page(
    found: Sequence[Found], paging: Paging, key: Callable[[Metadata], tuple[object, ...]]
) -> Page[Listed]:
    tags = {tag.id: tag for part in found for tag in part.tags.values()}
    page = paging.cut((entry for part in found for entry in part.entries), key=key)
    return page.showing([Listed.of(entry, tags) for entry in page.items])


@provider.read("passwords_list", alone="list_passwords")
async def list_passwords(
    vaults: Accounts[Vault],
    paging: Paging,
    folder: Annotated[str, "Id, name or path; direct members only"] = "",
    tag: str = "",
    trashed: bool = False,
) -> Passwords:
    """List vault entries, or the trash: metadata only, never secrets."""
    found = await vaults.each(lambda vault: vault.list(folder, tag, trashed=trashed))
    return Passwords(_page(found, paging, lambda entry: entry.order))


@provider.read("passwords_search", alone="search_passwords", essential=True)
async def search_passwords(vaults: Accounts[Vault], query: str, paging: Paging) -> Passwords:
    """Find vault entries by part of their label, username or URL: metadata only, never secrets."""
    if not (wanted := fold(query.strip())):
        raise InvalidInput("query is blank. To see every entry, use passwords_list.")
    found = await vaults.each(lambda vault: vault.search(query))
    return Passwords(_page(found, paging, lambda e: (not e.searched.startswith(wanted), *e.order)))


@provider.answers(topics.SEARCH, needs="passwords_search")
async def search_everywhere(vaults: Accounts[Vault], search: topics.Search) -> Passwords:
    return await search_passwords(vaults, search.query, Paging(search.limit))


@provider.answers(topics.STATUS)
async def status(vault: Vault, _: None) -> topics.Health:
    return await vault.health()
