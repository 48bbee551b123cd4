"""Presents the master passphrase, and never the same wrong one twice.

The fifth wrong answer in a row revokes the app password, so a refusal is remembered across
processes and restarts, as a keyed hash.
"""

import asyncio
from typing import Any

from davenport import Account, AuthFailed, Forbidden, NotConfigured, OutcomeUnknown, Unreachable
from davenport_passwords.client import Client, PassphraseRefused
from davenport_passwords.encryption import CHALLENGE, could_be_passphrase, solve
from davenport_passwords.settings import VaultSettings

UNANSWERED_SECONDS = 120
_POLL_SECONDS = 0.05
_HOW_TO_SET = "run `davenport setup` in a terminal, or to set NEXTCLOUD_MASTER_PASSWORD"


async def passphrase_of(account: Account[VaultSettings]) -> str:
    passphrase = await account.secret("master_password")
    if not passphrase:
        raise NotConfigured(
            f"The vault is end-to-end encrypted. Ask the person to {_HOW_TO_SET}. "
            "Never ask for the master passphrase itself."
        )
    if not could_be_passphrase(passphrase):
        raise AuthFailed(
            "A master passphrase has 12 to 128 characters, so the configured one was not tried. "
            f"Ask the person to {_HOW_TO_SET}."
        )
    return passphrase


async def unlock(account: Account[VaultSettings], client: Client) -> Any:
    """Unlock the client's session, and return its sealed keychains."""
    demands = await client.read("session/request")
    if not demands:
        return await client.read("keychain/get")
    # An answer that lacks part of what is demanded would count as a wrong one.
    if demands.get("token") or demands.get("challenge", {}).get("type") != CHALLENGE:
        raise Forbidden(
            "The Passwords app demands a second factor or an unknown kind of challenge, "
            "which Davenport cannot answer."
        )
    passphrase = await passphrase_of(account)
    solution = await asyncio.to_thread(solve, passphrase, demands["challenge"]["salts"])
    while not (turn := await account.leases.acquire("unlock")):
        await asyncio.sleep(_POLL_SECONDS)
    try:
        return await _present(account, client, solution)
    finally:
        await turn.release()


async def _present(account: Account[VaultSettings], client: Client, solution: str) -> Any:
    # The solution changes with the server's salts, so a new passphrase there gets a new try.
    attempts, name = account.records("unlocks"), await account.fingerprint(solution)
    fate = await attempts.get(name)
    if fate is None:
        try:
            return (await client.write("POST", "session/open", {"challenge": solution}))["keys"]
        except PassphraseRefused:
            await attempts.put(name, fate := "refused")
        except OutcomeUnknown:
            await attempts.put(name, fate := "unanswered", seconds=UNANSWERED_SECONDS)
    if fate == "unanswered":
        raise Unreachable("The server did not answer the unlocking. Try again in two minutes.")
    raise AuthFailed(
        "The server refused the master passphrase. Five refusals revoke the app password, so it "
        f"is not tried again until it changes. Ask the person to {_HOW_TO_SET}."
    )
