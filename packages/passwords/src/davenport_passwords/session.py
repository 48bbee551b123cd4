"""Reading, with an encrypted vault unlocked when the server asks for it, and its keys at hand."""

import asyncio
from collections.abc import Iterable, Mapping
from typing import Any

from davenport import Account, AuthFailed, Forbidden, SharedCheck
from davenport_passwords.client import Client, Locked
from davenport_passwords.encryption import SCHEME, Keychain, Undecryptable
from davenport_passwords.settings import VaultSettings
from davenport_passwords.unlocking import passphrase_of, unlock

Row = Mapping[str, Any]
"""An object as the API gives it, secrets and all. No Row outlives its call."""


class Session:
    """A vault without encryption needs no handshake, and gets none."""

    def __init__(self, account: Account[VaultSettings], client: Client) -> None:
        self._account = account
        self._client = client
        self._sealed: str | None = None
        self._keychain = Keychain()
        self._locked_after = -1
        # Shared, it also outlives a call that is cancelled: a refusal is always recorded.
        self._unlock = SharedCheck(self._unlock_if_locked)
        account.on_close(self._unlock.close)

    async def read(self, route: str, body: object = None) -> Any:
        unlocks = self._client.unlocks
        try:
            return await self._client.read(route, body)
        except Locked:
            self._locked_after = max(self._locked_after, unlocks)
            await self._unlock()
            return await self._client.read(route, body)

    async def keychain(self) -> Keychain:
        """As the server has it now."""
        await self._adopt(await self.read("keychain/get"))
        if self._client.unlocks and not self._keychain.current:
            raise Forbidden(
                "The vault has a master passphrase but no keychain that Davenport knows. Ask the "
                "person to finish setting up encryption in the Passwords app."
            )
        return self._keychain

    async def keychain_for(self, rows: Iterable[Row]) -> Keychain:
        """One that has these rows' keys, if the server has them."""
        needed = {row.get("cseKey") for row in rows if row.get("cseType") == SCHEME}
        return self._keychain if needed <= self._keychain.keys.keys() else await self.keychain()

    async def _unlock_if_locked(self) -> None:
        if self._locked_after == self._client.unlocks:
            await self._adopt(await unlock(self._account, self._client))

    async def _adopt(self, keychains: Any) -> None:
        sealed = keychains.get(SCHEME) if keychains else None  # Without any, it is an empty list.
        if sealed == self._sealed:
            return
        keychain = Keychain()
        if sealed:
            passphrase = await passphrase_of(self._account)
            try:
                keychain = await asyncio.to_thread(Keychain.open, sealed, passphrase)
            except Undecryptable:
                raise AuthFailed(
                    "The master passphrase does not open the vault's keychain. If it was changed, "
                    "ask the person to run `davenport setup` in a terminal."
                ) from None
        self._sealed, self._keychain = sealed, keychain


def readable(row: Row, keychain: Keychain) -> Row:
    """Vaults are mixed, so each object says for itself whether it is encrypted."""
    if row["cseType"] == "none":
        return row
    if row["cseType"] != SCHEME:
        raise Undecryptable
    return keychain.decrypt(row, row["cseKey"])
