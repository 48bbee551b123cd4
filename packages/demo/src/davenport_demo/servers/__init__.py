"""Real servers, embedded: each runs on a free loopback port, in threads of this process."""

import logging

LOOPBACK = "127.0.0.1"


def silence(logger: str) -> None:
    """Keep a server's log, which quotes what it serves, out of this process's own."""
    log = logging.getLogger(logger)
    log.propagate = False
    log.addHandler(logging.NullHandler())
