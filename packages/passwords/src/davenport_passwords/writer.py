"""The only code that changes a vault. It can neither destroy an item nor roll one back."""

from hashlib import sha1

from davenport_passwords.client import Client
from davenport_passwords.session import Session
from davenport_passwords.stored import Fields
from davenport_passwords.vault import Vault

_HASH_LENGTH = "user.password.security.hash"
_NO_REVISION = "never"


class Writer:
    """Each method sends its write once, and returns the `id` and `revision` that it made."""

    def __init__(self, client: Client, session: Session, vault: Vault) -> None:
        self._client = client
        self._session = session
        self.vault = vault

    async def create(self, kind: str, fields: Fields) -> Fields:
        return await self._write("POST", f"{kind}/create", await self._sealed(fields))

    async def update(self, kind: str, fields: Fields, *, shared: bool) -> Fields:
        """`fields` has the id, and the revision that must still be current.

        The server refuses to encrypt a shared entry: the other person could not read it.
        """
        body = fields if shared else await self._sealed(fields)
        return await self._write("PATCH", f"{kind}/update", body)

    async def trash(self, kind: str, item_id: str) -> Fields:
        # Deleting what is in the trash destroys it, unless a revision is sent that does not match.
        # Trashing ignores the revision, so this is safe whatever happened a moment ago.
        body = {"id": item_id, "revision": _NO_REVISION}
        return await self._write("DELETE", f"{kind}/delete", body)

    async def restore(self, kind: str, item_id: str) -> Fields:
        # With a revision, this would roll the item back.
        return await self._write("PATCH", f"{kind}/restore", {"id": item_id})

    async def _write(self, method: str, route: str, body: Fields) -> Fields:
        answer = await self._client.write(method, route, body)
        return {"id": answer["id"], "revision": answer["revision"]}

    async def _sealed(self, fields: Fields) -> Fields:
        """The keychain is fetched for each write: encryption may have been turned on since."""
        keychain = await self._session.keychain()
        if not keychain.current:
            return fields
        sealed = keychain.encrypt(fields)
        if "password" in fields:
            # The hash is unsalted, so the server gets no more of it than the person allows.
            settings = await self._session.read("settings/get", [_HASH_LENGTH])
            digest = sha1(fields["password"].encode()).hexdigest()
            sealed["hash"] = digest[: int(settings[_HASH_LENGTH])]
        return sealed
