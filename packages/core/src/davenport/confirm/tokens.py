"""Signed proof that a question was put: good once, for five minutes, in any process."""

import hmac
import re
import secrets
import time
from dataclasses import dataclass

from davenport.errors import Conflict
from davenport.storage.key import Key
from davenport.storage.records import Records

LIFETIME_SECONDS = 300

_TOKEN = re.compile(r"t(?P<stamp>(?P<issued>[0-9a-f]{11})[0-9a-f]{6})(?P<mac>[a-z2-7]{24})")


@dataclass(frozen=True)
class Tokens:
    key: Key
    spent: Records
    purpose: str
    """A dialog's state is no token for the model, nor the other way round."""

    def issue(self, binding: str) -> str:
        stamp = f"{int(time.time() * 1000):011x}{secrets.token_hex(3)}"
        return f"t{stamp}{self.key.sign(self.purpose, binding, stamp)}"

    async def spend(self, token: str, binding: str) -> float:
        """When it was issued. Raises unless it is for exactly this, fresh and unspent."""
        parts = _TOKEN.fullmatch(token.strip())
        if not parts or not hmac.compare_digest(
            parts["mac"], self.key.sign(self.purpose, binding, parts["stamp"])
        ):
            raise stale_approval()
        issued = int(parts["issued"], 16) / 1000
        if time.time() > issued + LIFETIME_SECONDS:
            raise stale_approval("That confirmation has expired")
        if not await self.spent.claim(parts["mac"], seconds=2 * LIFETIME_SECONDS):
            raise stale_approval("That confirmation was already used")
        return issued


def stale_approval(
    cause: str = "That confirmation was for other arguments, or the item has changed since",
) -> Conflict:
    return Conflict(f"{cause}. Nothing was done. To ask anew, call again without confirm_token.")
