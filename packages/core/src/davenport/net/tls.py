"""One TLS policy for every protocol."""

import ssl
import sys
from functools import cache
from pathlib import Path

import truststore

from davenport.errors import ConfigError


def _new_context(ca_file: Path | None, verify: bool = True) -> ssl.SSLContext:
    """Trusts the system's store, and `ca_file` beside it."""
    if not verify:
        unchecked = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        unchecked.check_hostname = False
        unchecked.verify_mode = ssl.CERT_NONE
        return unchecked
    context = _trusting_the_system()
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except OSError:
            raise ConfigError("DAVENPORT_CA_FILE holds no certificate in PEM form.") from None
    return context


def _trusting_the_system() -> ssl.SSLContext:
    if sys.platform == "linux" and ssl.get_default_verify_paths().cafile:
        # truststore would parse this same file for each connection, stalling all calls for 50 ms.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_default_certs()
        return context
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


# httpx makes its context announce HTTP, and a strict server of another protocol then hangs up.
https_context = cache(_new_context)
tls_context = cache(_new_context)
