"""The two ways out for a secret. Each needs a person's yes."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Annotated

from davenport import Accounts, Alternative, Disclosure, NotFound, Own, fold, topics
from davenport_passwords import custom_fields
from davenport_passwords.clipboard import SECONDS
from davenport_passwords.metadata import as_id, passwords_in
from davenport_passwords.plugin import provider
from davenport_passwords.results import Copied, Revealed, WholeEntry
from davenport_passwords.stored import NOUN, Stored
from davenport_passwords.tools.locating import locate

if TYPE_CHECKING:
    from davenport_passwords.vault import Vault

_COPYABLE = ("password", "username", "url", "notes")


@provider.disclose("passwords_get", alone="get_password")
async def get_password(vaults: Accounts[Vault], id: str) -> Disclosure[Revealed]:
    """Reveal one vault entry's secrets to you, if the person agrees. Only if you need them."""
    vault, entry = await locate(vaults, "password", id)

    async def reveal() -> Revealed:
        return Revealed(WholeEntry.of(entry))

    instead = Alternative("Copy to my clipboard instead", partial(_copy, vault, entry["password"]))
    return Disclosure(
        "Show 1 vault entry, with its password and notes, to the assistant",
        entry.title,
        {entry.id: entry.revision},
        reveal,
        instead if vault.to_clipboard else None,
        guarded=[entry["notes"], *passwords_in(entry["url"])],
    )


@provider.disclose("passwords_copy", essential=True, local_only=True)
async def copy_password(
    vaults: Accounts[Vault],
    id: str,
    field: Annotated[str, "Or username, url, notes, a custom field's label"] = "password",
) -> Disclosure[Copied]:
    """Put a vault secret on the person's clipboard for 45 s, if they agree. You never see it."""
    vault, entry = await locate(vaults, "password", id)
    what, secret = _field(entry, field)
    return Disclosure(
        f"Copy {what} of 1 vault entry to your clipboard for {SECONDS} seconds",
        entry.title,
        {entry.id: entry.revision},
        partial(_copy, vault, secret),
    )


@provider.answers(topics.LABELS)
async def labels(vaults: Accounts[Vault], ids: Sequence[str]) -> list[str]:
    titles = []
    for item_id, kind in product(filter(as_id, ids), NOUN):
        with suppress(NotFound):
            titles.append((await locate(vaults, kind, item_id))[1].title)
    return titles


def _field(entry: Stored, name: str) -> tuple[str, str]:
    """What to call it in the question, and its value."""
    wanted = fold(name.strip())
    if wanted in _COPYABLE and entry[wanted]:
        return f"the {wanted}", entry[wanted]
    for custom in custom_fields.parse(entry["customFields"]):
        if fold(custom.label.strip()) == wanted and custom.value:
            return "a custom field", custom.value
    raise NotFound("The entry has nothing in that field. Ask the person what it is called.")


async def _copy(vault: Vault, secret: str) -> Copied:
    assert vault.to_clipboard
    await vault.to_clipboard(secret)
    return Copied(True, Own(f"Tell the person to paste it within {SECONDS} seconds."))
