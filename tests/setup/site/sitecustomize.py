"""Runs first in each child process of these tests, so that it too asks only their DNS stand-in."""

import os
import socket

from tests.setup.names import resolving_at

socket.getaddrinfo = resolving_at(int(os.environ["TEST_DNS_PORT"]))
