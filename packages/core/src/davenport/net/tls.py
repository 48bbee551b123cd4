"""One TLS policy for every protocol."""

import ssl
from functools import cache
from pathlib import Path

import truststore

from davenport.errors import ConfigError


@cache
def tls_context(ca_file: Path | None, verify: bool = True) -> ssl.SSLContext:
    """Trusts the system's store, and `ca_file` beside it."""
    if not verify:
        unchecked = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        unchecked.check_hostname = False
        unchecked.verify_mode = ssl.CERT_NONE
        return unchecked
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except OSError:
            raise ConfigError("DAVENPORT_CA_FILE holds no certificate in PEM form.") from None
    return context
