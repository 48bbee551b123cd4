"""The one collection that a call means, among those of all its accounts."""

import asyncio
from contextlib import suppress
from typing import Protocol

from davenport import Accounts, DavenportError, InvalidInput, NotFound
from davenport_dav.collections import Collection
from davenport_dav.naming import choose, named
from davenport_dav.store import Keep, Store


class Reader(Protocol):
    @property
    def store(self) -> Store: ...


async def collection_named[R: Reader](
    accounts: Accounts[R], name: str, *, keep: Keep = lambda _: True, near: str = ""
) -> Collection:
    """With no name, the default of the only account, or of the only one that sets a default.

    `keep` says which ones would do. Where several accounts have the name, the account with the key
    `near` has it first.
    """
    stores = [reader.store for reader in accounts]
    if not name:
        setting = [store for store in stores if store.default_name]
        store = setting[0] if len(setting) == 1 else accounts.one.store
        return await store.collection(None, keep=keep)
    if near and len(stores) > 1:
        with suppress(NotFound):
            return await accounts.with_key(near).store.collection(name, keep=keep)
    answers = await asyncio.gather(*(s.live_collections() for s in stores), return_exceptions=True)
    known = [each for answer in answers if isinstance(answer, list) for each in answer]
    # An account that is down might have that name too. Only an id leaves no doubt.
    is_id = any(each.id == name.strip() for each in known)
    for answer in answers:
        if isinstance(answer, BaseException) and not (is_id and isinstance(answer, DavenportError)):
            raise answer
    service, meant = stores[0].service, named(known, name)
    if meant and not any(map(keep, meant)):
        raise InvalidInput(f"That {service.collection_noun} does not take this kind of entry.")
    return choose(service, list(filter(keep, meant or known)), name)
