"""Opens a connection: TLS, the login, and what must be said before the first real command."""

import asyncio
import re
from base64 import b64encode

from davenport import Account, AuthFailed, Credential, Unreachable
from davenport_mail.imap.commands import Atom, Command, command
from davenport_mail.imap.protocol import Protocol
from davenport_mail.imap.responses import Reply
from davenport_mail.settings import ImapSettings

CONNECT_SECONDS = 10

# RFC 5530 codes, and the words of servers that send none. Neither is the password's fault.
_BUSY_CODES = {"LIMIT", "UNAVAILABLE", "INUSE", "SERVERBUG"}
_CROWDED = re.compile(
    r"too many (simultaneous|concurrent|connections)|maximum number of conn", re.I
)


class Crowded(Unreachable):
    """The server takes no further connection just now."""


async def open_connection(account: Account[ImapSettings]) -> Protocol:
    async def attempt(credential: Credential) -> Protocol:
        settings = account.settings
        tls = await asyncio.to_thread(account.tls_context) if settings.tls != "none" else None
        async with asyncio.timeout(CONNECT_SECONDS):
            _, connection = await asyncio.get_running_loop().create_connection(
                Protocol,
                settings.host,
                settings.port,
                ssl=tls if settings.tls == "implicit" else None,
            )
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await _greet(connection, settings)
                if tls and settings.tls == "starttls":
                    await _ask_for_tls(connection, settings)
                    await connection.start_tls(tls, settings.host)
            await _log_in(connection, credential)
            await _introduce(connection)
        except BaseException:
            connection.abort()
            raise
        return connection

    return await account.sign_in(attempt)


async def _greet(connection: Protocol, settings: ImapSettings) -> None:
    greeting = await connection.greeting()
    if greeting.kind == b"BYE":
        raise Crowded(f"{settings.endpoint} takes no connection just now. Try again later.")
    if greeting.kind != b"OK":
        raise Unreachable(f"{settings.endpoint} does not ask for an IMAP login. Check the port.")
    _note_capabilities(connection, Reply(greeting, ()))


async def _ask_for_tls(connection: Protocol, settings: ImapSettings) -> None:
    (reply,) = await connection.run([command("STARTTLS")])
    if not reply.ok:
        raise Unreachable(f"{settings.endpoint} refused STARTTLS, so the password was not sent.")


async def _log_in(connection: Protocol, credential: Credential) -> None:
    await _learn_capabilities(connection)
    (reply,) = await connection.run([_login_command(credential, connection.capabilities)])
    if not reply.ok:
        # The server's words stay out of these: some repeat the command, password and all.
        if reply.done.code[0] in _BUSY_CODES or _CROWDED.search(reply.text):
            raise Crowded("The mail server is busy, or has too many connections. Try again later.")
        raise AuthFailed(
            "The mail server refused the login. Most providers need an app password, and some "
            "need IMAP switched on. Ask the person to run `davenport doctor`."
        )
    _note_capabilities(connection, reply)  # Exchange and Gmail name most only after the login.
    await _learn_capabilities(connection)


def _login_command(credential: Credential, capabilities: set[str]) -> Command:
    login, secret = credential.login, credential.secret
    # LOGIN is defined for ASCII only.
    suits_login = (login + secret).isascii() and "LOGINDISABLED" not in capabilities
    if credential.bearer:
        mechanism, proof = "XOAUTH2", f"user={login}\1auth=Bearer {secret}\1\1"
    elif "AUTH=PLAIN" in capabilities and not suits_login:
        mechanism, proof = "PLAIN", f"\0{login}\0{secret}"
    elif "LOGINDISABLED" in capabilities:
        raise Unreachable("The mail server takes no password on this connection. Check IMAP_TLS.")
    else:
        return command("LOGIN", login, secret)
    return Command("AUTHENTICATE", [Atom(mechanism)], [b64encode(proof.encode())])


async def _introduce(connection: Protocol) -> None:
    offered, commands = connection.capabilities, []
    if "ID" in offered:  # 163 opens no folder for a client without a name.
        commands.append(command("ID", ("name", "Davenport", "version", "1")))
    if "QRESYNC" in offered:
        offered.add("CONDSTORE")
        commands.append(command("ENABLE QRESYNC"))
    replies = await connection.run(commands)
    if "QRESYNC" in offered and not replies[-1].ok:
        offered.remove("QRESYNC")


async def _learn_capabilities(connection: Protocol) -> None:
    if not connection.capabilities:
        _note_capabilities(connection, *await connection.run([command("CAPABILITY")]))


def _note_capabilities(connection: Protocol, reply: Reply) -> None:
    listed = [word for response in reply.of(b"CAPABILITY") for word in response.line.split()[2:]]
    words = listed or reply.codes().get("CAPABILITY", b"").split()
    connection.capabilities = {word.decode("latin-1").upper() for word in words}
