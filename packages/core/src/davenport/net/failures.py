"""Names the cause of a failed connection, for every protocol."""

import socket
import ssl
from collections.abc import Iterator
from typing import Literal

from davenport.errors import Unreachable

Stage = Literal["DNS", "connection", "TLS"]

_CAUSES: tuple[tuple[type[BaseException], Stage, str], ...] = (
    (
        ssl.SSLCertVerificationError,
        "TLS",
        "has a certificate that is not trusted for that name. Check the host name; for a private "
        "authority, set DAVENPORT_CA_FILE",
    ),
    (ssl.SSLError, "TLS", "did not complete a TLS handshake. Check the port and the TLS setting"),
    (socket.gaierror, "DNS", "was not found in DNS. Check its spelling and the network"),
    (
        ConnectionRefusedError,
        "connection",
        "refused the connection. Check the port, and that the server runs",
    ),
    (TimeoutError, "connection", "did not answer in time. Try again later"),
)
_EXPIRED = 10  # OpenSSL's X509_V_ERR_CERT_HAS_EXPIRED.


class NoConnection(Unreachable):
    def __init__(self, message: str, stage: Stage = "connection") -> None:
        super().__init__(message)
        self.stage = stage


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        if isinstance(error, BaseExceptionGroup):
            yield from error.exceptions
        error = error.__cause__ or error.__context__


def unreachable(host: str, error: BaseException) -> Unreachable:
    """The error to raise when talking to `host` failed. It quotes nothing that the server said."""
    causes = list(_chain(error))
    if any(getattr(cause, "verify_code", None) == _EXPIRED for cause in causes):
        advice = "Check this computer's clock, then tell the server's administrator"
        return NoConnection(f"{host} has a certificate that has expired. {advice}.", "TLS")
    for kind, stage, explanation in _CAUSES:
        if any(isinstance(cause, kind) for cause in causes):
            return NoConnection(f"{host} {explanation}.", stage)
    return NoConnection(f"The connection to {host} failed or was dropped. Try again later.")
