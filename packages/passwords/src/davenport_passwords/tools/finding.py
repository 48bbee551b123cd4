"""Lists and searches. They give metadata, and never a secret."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Annotated

from annotated_types import Ge

from davenport import Accounts, InvalidInput, Page, Paging, fold, topics
from davenport_passwords.metadata import Metadata, order
from davenport_passwords.plugin import provider
from davenport_passwords.results import Audit, Best, Listed, Passwords, Tags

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
    found = await vaults.each(lambda vault: vault.entries(folder, tag, trashed=trashed))
    return Passwords(_page(found, paging, lambda entry: entry.order))


@provider.read("passwords_search", alone="search_passwords", essential=True)
async def search_passwords(vaults: Accounts[Vault], query: str, paging: Paging) -> Passwords:
    """Find vault entries by part of their label, username or URL: metadata only, never secrets."""
    if not (wanted := fold(query.strip())):
        raise InvalidInput("query is blank. passwords_list gives every entry.")
    found = await vaults.each(lambda vault: vault.search(query))
    return Passwords(_page(found, paging, lambda e: (not e.searched.startswith(wanted), *e.order)))


@provider.read("passwords_audit")
async def audit_passwords(
    vaults: Accounts[Vault], paging: Paging, old_after_days: Annotated[int, Ge(1)] = 730
) -> Audit:
    """Breached, reused and old vault entries, worst first, without secrets."""
    old_before = int(vaults.context.now().timestamp()) - old_after_days * 86_400
    checked = list(chain(*await vaults.each(lambda vault: vault.audit(old_before))))
    return Audit.of(checked, paging)


@provider.read("passwords_list_tags")
async def list_tags(vaults: Accounts[Vault], paging: Paging) -> Tags:
    """List the vault's tags."""
    tags = chain(*await vaults.each(lambda vault: vault.tags()))
    return Tags(paging.cut(tags, key=lambda tag: order(tag.label, tag.id)))


@provider.answers(topics.SEARCH, needs="passwords_search")
async def search_everywhere(vaults: Accounts[Vault], search: topics.Search) -> Best | None:
    if not search.vault:
        return None
    found = await search_passwords(vaults, search.query, Paging(search.limit))
    return Best(found.passwords.items)


@provider.answers(topics.STATUS)
async def status(vault: Vault, _: None) -> topics.Health:
    return await vault.health()
