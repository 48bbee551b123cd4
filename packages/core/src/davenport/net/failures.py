"""Names the cause of a failed connection, for every protocol."""

import socket
import ssl
from collections.abc import Iterator

from davenport.errors import Unreachable

_CAUSES: tuple[tuple[type[BaseException], str], ...] = (
    (
        ssl.SSLCertVerificationError,
        "has a certificate that is not trusted for that name. Check the host name; for a private "
        "authority, set DAVENPORT_CA_FILE",
    ),
    (ssl.SSLError, "did not complete a TLS handshake. Check the port and the TLS setting"),
    (socket.gaierror, "was not found in DNS. Check its spelling and the network"),
    (ConnectionRefusedError, "refused the connection. Check the port, and that the server runs"),
    (TimeoutError, "did not answer in time. Try again later"),
)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        if isinstance(error, BaseExceptionGroup):
            yield from error.exceptions
        error = error.__cause__ or error.__context__


def unreachable(host: str, error: BaseException) -> Unreachable:
    """The error to raise when talking to `host` failed. It quotes nothing that the server said."""
    causes = list(_chain(error))
    for kind, explanation in _CAUSES:
        if any(isinstance(cause, kind) for cause in causes):
            return Unreachable(f"{host} {explanation}.")
    return Unreachable(f"The connection to {host} failed or was dropped. Try again later.")
