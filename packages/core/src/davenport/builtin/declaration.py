"""Core declares its tools as a provider does, but has no accounts: its handlers get the Context."""

from davenport.provider import Connection, Provider

CORE = "davenport"

core = Provider(CORE, connect=lambda account: Connection(None))
